#include "explore/web_pages.h"

#include <fmt/format.h>

#include "base/text.h"
#include "explore/answer_text.h"
#include "explore/relations.h"
#include "report/page_assets.h"
#include "report/phrases.h"
#include "request/spelling.h"
#include "request/values.h"

namespace heapcensus::explore {
namespace {

constexpr std::uint64_t kRowsOnAPage = 50;

constexpr std::string_view kMenu =
    "<form id=menu action=search><a href=./>Report</a><a href=tree>Dominator tree</a><a "
    "href=threads>Threads</a>"
    "<a href=sql>SQL</a><input type=search name=q aria-label=Search placeholder=\"Class, thread, text or "
    "0x…\"></form>\n";

std::string UrlEncoded(std::string_view text) {
  std::string out;
  for (const char c : text)
    out += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.'
               ? std::string(1, c)
               : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return out;
}

std::string Anchor(std::string_view page, const WebPages::Parameters& parameters, std::string_view text) {
  std::string address(page);
  for (const auto& [name, value] : parameters)
    address += fmt::format("{}{}={}", address == page ? "?" : "&amp;", UrlEncoded(name), UrlEncoded(value));
  return fmt::format("<a href=\"{}\">{}</a>", address, HtmlEscaped(text));
}

std::string ItemHtml(const Item& item) {
  if (item.id.empty()) return item.type.empty() ? "null" : HtmlEscaped(item.type + DetailsText(item));
  return Anchor("object", {{"id", item.id}}, WithId(item.type, item.id)) + HtmlEscaped(DetailsText(item));
}

std::string Remarks(const std::vector<std::string>& warnings, const std::vector<std::string>& notes) {
  std::string out;
  for (const std::string& warning : warnings) out += "<p class=warning>" + HtmlEscaped(warning) + "</p>\n";
  for (const std::string& note : notes) out += "<p>Note: " + HtmlEscaped(note) + "</p>\n";
  return out;
}

/// Writes one page.
class PageWriter {
 public:
  PageWriter(Browser& browser, std::string_view name, const WebPages::Parameters& parameters)
      : browser_(browser), name_(name), parameters_(parameters) {
    for (const auto& [key, value] : parameters) {
      if (const auto page = ParseInteger(value, 1 << 30); page > 0U) paging_.pages[key] = *page;
    }
  }

  /// False if there is no such page.
  bool Write() {
    if (name_ == "object") return WriteObject(Parameter("id")), true;
    if (name_ == "class") return WriteClass(), true;
    if (name_ == "tree") return WriteTree(), true;
    if (name_ == "search") return WriteSearch(), true;
    if (name_ == "sql") return WriteSql(), true;
    if (name_ != "threads") return false;
    title = "Threads";
    WriteList(ThreadsOf(browser_.View(), paging_));
    return true;
  }

  std::string title;
  std::string body;

 private:
  std::string Parameter(const std::string& name) const {
    return parameters_.contains(name) ? parameters_.at(name) : "";
  }

  void WritePager(const std::string& key, std::uint64_t first, bool has_more) {
    const auto add = [&](std::uint64_t page, std::string_view text) {
      WebPages::Parameters parameters = parameters_;
      parameters[key] = std::to_string(page);
      std::string link = Anchor(name_, parameters, text);
      body += link.insert(link.find("\">"), '#' + key);
    };
    body += "<p class=pager>";
    if (first > 0) add(first / kRowsOnAPage, "Previous");
    if (has_more) add(first / kRowsOnAPage + 2, "Next");
    body += "</p>";
  }

  void WriteList(const Listing& list) {
    body += fmt::format("<section id={}><h2>{}</h2>\n", list.key, HtmlEscaped(TitleText(list)));
    if (!list.rows.empty())
      body +=
          "<article><table class=items><thead><tr><th scope=col>Through<th scope=col>Object or value<th "
          "scope=col>Retained<tbody>\n";
    for (const Listing::Row& row : list.rows) {
      body += fmt::format("<tr><td{}>{}", row.item ? "" : " colspan=3",
                          row.key ? ItemHtml(*row.key) : HtmlEscaped(row.name));
      if (!row.item) continue;
      body += "<td>" + ItemHtml(*row.item) + "<td>";
      if (row.item->retained_bytes)
        body += Anchor("tree", {{"id", row.item->id}}, ReadableBytes(*row.item->retained_bytes));
      body += '\n';
    }
    if (!list.rows.empty()) body += "</table></article>";
    WritePager(list.key, list.first, !list.rows.empty() && list.first + list.rows.size() < list.total);
    body += "</section>\n";
  }

  void WriteObject(const std::string& id) {
    const ObjectPage page = browser_.Inspect(id, paging_);
    title = WithId(page.object.type, page.object.id);
    body += "<p class=value>" + HtmlEscaped(Trim(DetailsText(page.object, 20'000))) + "</p><dl>";
    for (const auto& [label, text] : FactsOf(page))
      body += fmt::format("<div{}><dt>{}<dd>{}</div>\n", label == "WARNING" ? " class=warning" : "", label,
                          HtmlEscaped(text));
    if (page.dominator) body += "<div><dt>Within<dd>" + ItemHtml(*page.dominator) + "</div>\n";
    if (!page.instances)
      body +=
          "<div><dt>Class<dd>" + Anchor("class", {{"name", page.object.type}}, page.object.type) + "</div>\n";
    body += "</dl>";
    for (const Listing& list : page.lists) WriteList(list);
    body += "<section id=path><h2>Path</h2><article><ol class=path>\n";
    for (const PathLine& line : LinesOf(page.path))
      body += fmt::format("<li><b>{}</b> &rarr; {}{}\n", HtmlEscaped(line.reference),
                          ItemHtml({line.id, line.name}), HtmlEscaped(line.remark));
    body += "</ol></article></section>\n";
  }

  void WriteClass() {
    HeapView& view = browser_.View();
    const std::vector<ClassId> classes = view.ClassesNamed(Parameter("name"));
    title = view.live.classes[classes[0]].name;
    body += "<p class=pager>" +
            Anchor("sql", {{"q", "SELECT * FROM " + SqlQuoted(title, '"')}}, "Its instances as a table");
    for (const ClassId id : classes) {
      if (view.live.ClassObject(id) != kNoNode)
        body += Anchor("object", {{"id", view.IdOf(view.live.ClassObject(id))}},
                       classes.size() == 1 ? "Its static fields"
                                           : "Its static fields in " + view.live.classes[id].loader);
    }
    body += "</p>";
    WriteList(InstancesOf(view, classes, paging_));
  }

  void WriteTree() {
    constexpr std::size_t kMostAbove = 30;
    const auto [view, node] = Parameter("id").empty() ? std::pair<HeapView&, Node>(browser_.View(), kNoNode)
                                                      : browser_.Locate(Parameter("id"));
    title = "Dominator tree";
    std::string above;
    std::size_t count = 0;
    for (Node at = node; at != kNoNode; at = view.dump.Tree().DominatorOf(at)) {
      if (count++ == kMostAbove) {
        above.insert(0, "<li>…\n");
        break;
      }
      const Item item = ItemOf(view, at);
      above.insert(
          0, fmt::format("<li>{} {}\n",
                         Anchor("tree", {{"id", item.id}}, ReadableBytes(item.retained_bytes.value_or(0))),
                         ItemHtml(item)));
    }
    body +=
        "<p>Each object keeps alive all that lies below it. A size leads one level down, and a name to the "
        "object.</p>"
        "<article><ol class=path><li><a href=tree>All live objects</a>\n" +
        above + "</ol></article>";
    WriteList(DominatedBy(view, node, paging_));
  }

  void WriteRows(const std::string& key, const std::string& sql) {
    const QueryResult result = browser_.Query(sql, paging_.First(key), kRowsOnAPage);
    const HeapView& view = browser_.View();
    body += Remarks(result.warnings, result.notes) + fmt::format("<article id={}>", key);
    body += result.rows.empty() ? "<p>No rows.</p>" : "<table class=rows><thead><tr>";
    for (std::size_t i = 0; i < result.columns.size() && !result.rows.empty(); ++i)
      body += "<th scope=col>" + HtmlEscaped(result.columns[i]);
    for (const std::vector<Cell>& row : result.rows) {
      body += &row == result.rows.data() ? "<tbody><tr>" : "\n<tr>";
      for (const Cell& cell : row) {
        const std::string text = cell == Cell{} ? "NULL" : CellText(cell).substr(0, 2000);
        body += "<td>" + (view.Find(text) != kNoNode           ? Anchor("object", {{"id", text}}, text)
                          : !view.live.Namesakes(text).empty() ? Anchor("class", {{"name", text}}, text)
                                                               : HtmlEscaped(text));
      }
    }
    body += result.rows.empty() ? "</article>" : "</table></article>";
    WritePager(key, result.first, result.has_more);
  }

  void WriteSearch() {
    const std::string wanted(Trim(Parameter("q")));
    if (ParseId(wanted)) return WriteObject(wanted);
    title = "Search for " + wanted;
    const auto has = [&](std::string_view column) {
      return fmt::format("instr(lower({}), lower({}))", column, SqlQuoted(wanted, '\''));
    };
    body += "<h2>Classes</h2>";
    WriteRows("classes",
              "SELECT name, instances, bytes FROM classes WHERE " + has("name") + " ORDER BY bytes DESC");
    body += "<h2>Threads</h2>";
    WriteRows("threads", "SELECT _id, name, _retained_bytes FROM threads WHERE " + has("name"));
    body += "<h2>Texts</h2>";
    if (browser_.View().contents.shows_values())
      return WriteRows("texts", "SELECT _id, value FROM \"java.lang.String\" WHERE " + has("value"));
    body += "<p>Texts are searched only with --values, in a dump that has them.</p>";
  }

  void WriteSql() {
    const std::string sql = Parameter("q");
    title = "SQL";
    std::string typed;
    for (const std::string_view line : Lines(sql))
      typed += (typed.empty() ? "" : "\n") + HtmlEscaped(line.substr(0, line.find_last_not_of('\r') + 1));
    ReplaceAll(typed, "\\x09", "\t");
    body += fmt::format(
        "<form id=sql action=sql><textarea name=q rows=5 aria-label=Query spellcheck=false autofocus "
        "placeholder='SELECT * FROM \"java.util.HashMap\" ORDER BY _retained_bytes DESC'>{}</textarea>"
        "<button class=plain>Run</button> or press Ctrl+Enter</form>\n"
        "<details><summary>Tables and functions</summary><p>{}</p></details>"
        "<details id=history><summary>History</summary><ol></ol></details>\n",
        typed, HtmlEscaped(SqlSummary()));
    if (!Trim(sql).empty()) WriteRows("rows", sql);
  }

  Browser& browser_;
  std::string name_;
  const WebPages::Parameters& parameters_;
  Paging paging_{kRowsOnAPage};
};

}  // namespace

WebPages::WebPages(Browser& browser, const Report& report)
    : browser_(browser), dump_name_(report.jvm.main), report_(FormatHtml(report, Spelling::kFlags, kMenu)) {}

WebPages::Page WebPages::Get(std::string_view name, const Parameters& parameters) {
  if (name.empty()) return {200, report_};
  PageWriter writer(browser_, name, parameters);
  bool exists = true;
  const Status status = Guarded([&] { exists = writer.Write(); });
  if (!status.ok())
    writer.body += "<p class=warning role=alert>" + HtmlEscaped(WithFlags(status.message())) + "</p>";
  if (writer.title.empty()) writer.title = exists ? "That cannot be shown" : "There is no such page";
  return {!exists       ? 404
          : status.ok() ? 200
                        : 400,
          fmt::format("{0}{1}<header><h1><small>{2}</small> "
                      "{3}</h1></header>\n<main>\n{4}</main>\n<script>\n{5}</script>\n</html>\n",
                      HtmlHead(writer.title), kMenu, HtmlEscaped(dump_name_), HtmlEscaped(writer.title),
                      writer.body, kSqlBoxScript)};
}

}  // namespace heapcensus::explore
