#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "base/text.h"
#include "report/document.h"
#include "report/formats.h"
#include "report/page_assets.h"
#include "report/phrases.h"
#include "report/stacks.h"

namespace heapcensus {
namespace {

// The script draws the others from plain text, when they are asked for.
constexpr std::size_t kRowsAsHtml = 200;

/// For text and for attribute values. Names never reach the script, which reads them from the page.
std::string Escaped(std::string_view text) {
  std::string out;
  for (const char c : Printable(text)) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

template <class Lines>
std::string EscapedLines(const Lines& lines, std::string_view separator) {
  std::string out;
  for (const auto& line : lines) out += fmt::format("{}{}", out.empty() ? "" : separator, Escaped(line));
  return out;
}

class TableWriter {
 public:
  TableWriter(const Table& table, std::string& out)
      : table_(table), columns_(table.titles.size() - 1), out_(out) {}

  void Write() {
    out_ += fmt::format("<table{}><thead><tr><th scope=col>{}", table_.of_classes ? " class=classes" : "",
                        Escaped(table_.titles.back()));
    for (std::size_t i = 0; i < columns_; ++i) {
      // A share follows the size that it is of.
      out_ += IsShare(i) ? fmt::format("<th scope=col class=share>{} %", Escaped(table_.titles[i - 1]))
                         : "<th scope=col>" + Escaped(table_.titles[i]);
    }
    std::string more;
    std::size_t rows = 0;
    for (const bool sums : {false, true}) {
      out_ += sums ? "<tfoot>" : "<tbody>";
      for (const Table::Row& row : table_.rows) {
        if (row.is_sum != sums) continue;
        if (sums || ++rows <= kRowsAsHtml) {
          WriteRow(row);
        } else {
          more += PlainRow(row);
        }
      }
    }
    out_ += "</table>\n";
    if (!more.empty()) out_ += "<pre class=more-rows hidden>" + more + "</pre>\n";
  }

 private:
  bool IsShare(std::size_t column) const { return column > 0 && table_.titles[column] == "Heap"; }
  static Figure FigureOf(const Table::Row& row, std::size_t column) {
    return column < row.figures.size() ? row.figures[column] : Figure{};
  }

  void WriteRow(const Table::Row& row) {
    out_ +=
        fmt::format("<tr{}><td>{}",
                    row.details.empty() ? "" : " data-holders=\"" + EscapedLines(row.details, "&#10;") + '"',
                    Escaped(row.text));
    for (std::size_t i = 0; i < columns_; ++i) {
      out_ += fmt::format("<td data-value={}{}>{}", FigureOf(row, i).value, IsShare(i) ? " class=share" : "",
                          Escaped(FigureOf(row, i).text));
    }
    out_ += '\n';
  }

  /// Names have no control characters left, so those can separate them.
  std::string PlainRow(const Table::Row& row) const {
    std::string line = Escaped(row.text) + '\t' + EscapedLines(row.details, "\v");
    for (std::size_t i = 0; i < columns_; ++i)
      line += fmt::format("\t{:.6g}|{}", FigureOf(row, i).value, Escaped(FigureOf(row, i).text));
    return line + '\n';
  }

  const Table& table_;
  std::size_t columns_;
  std::string& out_;
};

struct BlockWriter {
  std::string& out;

  void operator()(const Heading& heading) const {
    out += fmt::format("<h3>{}</h3>\n", Escaped(heading.text));
  }
  void operator()(const Line& line) const {
    out += fmt::format("<p{}>{}</p>\n", line.indent > 1 ? " class=frame" : "", Escaped(line.text));
  }
  void operator()(const Table& table) const { TableWriter(table, out).Write(); }
  void operator()(const Details& details) const {
    out += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", Escaped(details.title),
                       EscapedLines(details.lines, "\n"));
  }

  void operator()(const RootPath& path) const {
    out += "<ol class=path>\n";
    for (const PathLine& line : LinesOf(path))
      out += fmt::format("<li><b>{}</b> &rarr; {}{}\n", Escaped(line.reference), Escaped(line.name),
                         Escaped(line.remark));
    out += "</ol>\n";
  }
};

/// Each heading starts a card. A suspect's card also has its text, for the button that copies it.
void WriteSection(const Section& section, std::string& out) {
  out += fmt::format("<section id={}><h2>{}</h2>\n", section.id,
                     section.title.empty() ? "Classes" : Escaped(section.title));
  if (section.id == "classes") {
    out +=
        "<p><b>Size</b> is that of the instances themselves. <b>Retained</b> is what would be freed if they "
        "all went, so those sizes overlap. "
        "Click a class to see who holds it.</p>\n";
  }
  for (auto first = section.blocks.begin(); first != section.blocks.end();) {
    const auto end = std::find_if(first + 1, section.blocks.end(),
                                  [](const Block& block) { return std::holds_alternative<Heading>(block); });
    out += "<article>";
    for (auto at = first; at != end; ++at) std::visit(BlockWriter{out}, *at);
    if (section.id == "suspects" && std::holds_alternative<Heading>(*first)) {
      const std::string text = FormatText(Section{"", "", {first, end}});
      out += "<pre class=ticket hidden>" + EscapedLines(Split(text, '\n'), "\n") + "</pre>";
    }
    out += "</article>\n";
    first = end;
  }
  out += "</section>\n";
}

/// As a nested list, which reads without the script too.
void WriteRetainer(const Retainer& node, std::string& out) {
  out +=
      fmt::format("<li data-field=\"{}\" data-bytes={} data-count={}><span>{}</span> {}", Escaped(node.field),
                  node.bytes, node.count, Escaped(node.name), ReadableBytes(node.bytes));
  if (!node.children.empty()) out += "<ul>\n";
  for (const Retainer& child : node.children) WriteRetainer(child, out);
  out += node.children.empty() ? "</li>\n" : "</ul></li>\n";
}

struct Flame {
  std::optional<Retainer> tree;
  std::string_view title;
  std::string_view meaning;
};

Flame FlameOf(const Report& report) {
  if (report.census.sites)
    return {TreeOfSites(*report.census.sites), "Where it was allocated",
            "Each bar is a call, as wide as the live objects that were allocated within it."};
  if (report.census.retainers)
    return {report.census.retainers, "Who retains what", "Each bar keeps alive all that hangs below it."};
  if (report.growth && report.growth->tree)
    return {report.growth->tree, "What grew", "Each bar is as wide as the growth of what it keeps alive."};
  return {std::nullopt, "", ""};
}

std::string TabOf(std::string_view id, std::string_view name) {
  return fmt::format("<a href=#{}>{}</a>", id, name == "direct_buffers" ? "outside the heap" : name);
}

}  // namespace

std::string FormatHtml(const Report& report, Spelling spelling) {
  const std::string title = Escaped(TitleText(report));
  std::string tabs;
  std::string body;
  Flame flame = FlameOf(report);
  const auto write_flame = [&] {
    if (!flame.tree) return;
    tabs += TabOf("retainers", flame.title);
    body += fmt::format(
        "<section id=retainers><h2>{}</h2>\n<p>{} Click a bar to zoom in. Escape zooms out.</p>\n<ul "
        "id=tree>",
        flame.title, flame.meaning);
    WriteRetainer(*std::exchange(flame.tree, std::nullopt), body);
    body += "</ul></section>\n";
  };
  for (const Section& section : SectionsOf(report, spelling, Medium::kPage)) {
    if (section.id == "classes" || section.id == "sites" || (section.id == "growth" && !report.has_census))
      write_flame();
    tabs += TabOf(section.id, section.id);
    WriteSection(section, body);
  }
  write_flame();
  std::string facts;
  for (const Fact& fact : FactsOf(report, spelling)) {
    facts += fmt::format("<div{}><dt>{}<dd>{}</div>\n", fact.tone == Tone::kWarning ? " class=warning" : "",
                         fact.label, Escaped(fact.text));
  }
  return fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
      "script-src 'unsafe-inline'\">\n"
      "<title>heapcensus {0}</title>\n<style>\n{1}</style>\n"
      "<header><h1><small>heapcensus</small> "
      "{0}</h1>\n<dl>{2}</dl></header>\n<nav>{3}</nav>\n<main>\n{4}</main>\n"
      "<footer>End of heapcensus report{5}</footer>\n<script>\n{6}</script>\n</html>\n",
      title, kPageStyle, facts, tabs, body, report.complete ? "" : " (incomplete)", kPageScript);
}

}  // namespace heapcensus
