#include <fmt/format.h>

#include "base/text.h"
#include "report/document.h"
#include "report/formats.h"
#include "report/page_assets.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

/// For text and for attribute values. Names never reach the script, which reads them from the page.
std::string Escaped(std::string_view text) {
  std::string out;
  for (const char c : Printable(text)) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

struct BlockWriter {
  std::string& out;

  void operator()(const Heading& heading) const {
    out += fmt::format("<h3>{}</h3>\n", Escaped(heading.text));
  }

  void operator()(const Line& line) const {
    out += fmt::format("<p{}>{}</p>\n", line.indent > 1 ? " class=frame" : "", Escaped(line.text));
  }

  void operator()(const Table& table) const {
    out += fmt::format("<div class=scroll><table><thead><tr><th scope=col>{}", Escaped(table.titles.back()));
    for (std::size_t i = 0; i + 1 < table.titles.size(); ++i)
      out += "<th scope=col>" + Escaped(table.titles[i]);
    for (const bool sums : {false, true}) {
      out += sums ? "<tfoot>" : "<tbody>";
      for (const Table::Row& row : table.rows) {
        if (row.is_sum == sums) WriteRow(row, table.titles.size() - 1);
      }
    }
    out += "</table></div>\n";
  }

  void WriteRow(const Table::Row& row, std::size_t columns) const {
    out += "<tr><td>" + Escaped(row.text);
    for (std::size_t i = 0; i < columns; ++i) {
      const Figure figure = i < row.figures.size() ? row.figures[i] : Figure{};
      const std::string bar =
          figure.is_share ? fmt::format(" class=share style=\"--share:{:.1f}%\"", figure.value * 100) : "";
      out += fmt::format("<td data-value={}{}>{}", figure.value, bar, Escaped(figure.text));
    }
    out += '\n';
  }

  void operator()(const RootPath& path) const {
    out += "<ol class=path>\n";
    for (std::size_t i = 0; i < path.steps.size(); ++i) {
      out += fmt::format("<li><b>{}</b> <span>{}</span>{}\n", Escaped(StepText(path, i)),
                         Escaped(path.steps[i].name), Escaped(RepeatsText(path.steps[i])));
    }
    out += "</ol>\n";
  }
};

/// As a nested list, which reads without the script too.
void WriteRetainer(const Retainer& node, std::string& out) {
  out +=
      fmt::format("<li data-field=\"{}\" data-bytes={} data-count={}><span>{}</span> {}", Escaped(node.field),
                  node.bytes, node.count, Escaped(node.name), ReadableBytes(node.bytes));
  if (!node.children.empty()) out += "<ul>\n";
  for (const Retainer& child : node.children) WriteRetainer(child, out);
  out += node.children.empty() ? "</li>\n" : "</ul></li>\n";
}

std::string RetainersSection(const Retainer& root) {
  std::string out =
      "<section id=retainers><h2>Who retains what</h2>\n"
      "<p>Each bar keeps alive all that hangs below it. Click one to zoom in, and one above it to zoom "
      "out.</p>\n"
      "<ul id=tree>";
  WriteRetainer(root, out);
  return out + "</ul></section>\n";
}

std::string_view TabName(const std::string& id) {
  if (id == "direct_buffers") return "direct buffers";
  return id;
}

}  // namespace

std::string FormatHtml(const Report& report) {
  const std::string title = Escaped(TitleText(report));
  std::string tabs;
  std::string body;
  bool tree_pending = report.census.retainers.has_value();
  for (const Section& section : SectionsOf(report)) {
    if (section.id == "classes" && std::exchange(tree_pending, false)) {
      tabs += "<a href=#retainers>who retains what</a>";
      body += RetainersSection(*report.census.retainers);
    }
    tabs += fmt::format("<a href=#{}>{}</a>", section.id, TabName(section.id));
    body += fmt::format("<section id={}><h2>{}</h2>\n", section.id,
                        section.title.empty() ? "Classes" : Escaped(section.title));
    bool in_card = false;
    for (const Block& block : section.blocks) {
      if (std::holds_alternative<Heading>(block))
        body += std::exchange(in_card, true) ? "</article><article>" : "<article>";
      std::visit(BlockWriter{body}, block);
    }
    body += in_card ? "</article></section>\n" : "</section>\n";
  }
  std::string facts;
  for (const Fact& fact : FactsOf(report)) {
    facts += fmt::format("<div{}><dt>{}<dd>{}</div>\n", fact.tone == Tone::kWarning ? " class=warning" : "",
                         fact.label, Escaped(fact.text));
  }
  return fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy "
      "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
      "<title>heapcensus {0}</title>\n<style>\n{1}</style>\n"
      "<header><h1><small>heapcensus</small> "
      "{0}</h1>\n<dl>{2}</dl></header>\n<nav>{3}</nav>\n<main>\n{4}</main>\n"
      "<footer>End of heapcensus report{5}</footer>\n<script>\n{6}</script>\n</html>\n",
      title, kPageStyle, facts, tabs, body, report.complete ? "" : " (incomplete)", kPageScript);
}

}  // namespace heapcensus
