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

template <class Lines>
std::string EscapedLines(const Lines& lines, std::string_view separator) {
  std::string out;
  for (const auto& line : lines) out += fmt::format("{}{}", out.empty() ? "" : separator, HtmlEscaped(line));
  return out;
}

class TableWriter {
 public:
  TableWriter(const Table& table, std::string& out)
      : table_(table), columns_(table.titles.size() - 1), out_(out), shares_(columns_) {
    for (std::size_t i = 1; i < columns_; ++i)
      shares_[i] =
          std::ranges::any_of(table.rows, [&](const Table::Row& row) { return FigureOf(row, i).is_share; });
  }

  void Write() {
    out_ += fmt::format("<table{}><thead><tr><th scope=col>{}", table_.of_classes ? " class=classes" : "",
                        HtmlEscaped(table_.titles.back()));
    for (std::size_t i = 0; i < columns_; ++i) {
      // A share follows the size that it is of.
      out_ += IsShare(i) ? fmt::format("<th scope=col class=share>{} %", HtmlEscaped(table_.titles[i - 1]))
                         : "<th scope=col>" + HtmlEscaped(table_.titles[i]);
    }
    std::string more;
    std::size_t rows = 0;
    for (const bool sums : {false, true}) {
      out_ += sums ? "<tfoot>" : "<tbody>";
      for (const Table::Row& row : table_.rows) {
        if (row.is_sum != sums) continue;
        if (sums || ++rows <= kRowsAsHtml || !table_.of_classes) {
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
  bool IsShare(std::size_t column) const { return shares_[column]; }
  static Figure FigureOf(const Table::Row& row, std::size_t column) {
    return column < row.figures.size() ? row.figures[column] : Figure{};
  }

  void WriteRow(const Table::Row& row) {
    out_ +=
        fmt::format("<tr{}{}{}><td>{}", row.card == 0 ? "" : fmt::format(" data-card={}", row.card),
                    row.is_below ? " class=below" : "",
                    row.details.empty() ? "" : " data-holders=\"" + EscapedLines(row.details, "&#10;") + '"',
                    HtmlEscaped(row.text));
    for (std::size_t i = 0; i < columns_; ++i) {
      out_ += fmt::format("<td data-value={}{}>{}", FigureOf(row, i).value, IsShare(i) ? " class=share" : "",
                          HtmlEscaped(FigureOf(row, i).text));
    }
    out_ += '\n';
  }

  /// Names have no control characters left, so those can separate them.
  std::string PlainRow(const Table::Row& row) const {
    std::string line = HtmlEscaped(row.text) + '\t' + EscapedLines(row.details, "\v");
    for (std::size_t i = 0; i < columns_; ++i)
      line += fmt::format("\t{:.6g}|{}", FigureOf(row, i).value, HtmlEscaped(FigureOf(row, i).text));
    return line + '\n';
  }

  const Table& table_;
  std::size_t columns_;
  std::string& out_;
  std::vector<bool> shares_;
};

struct BlockWriter {
  std::string& out;

  void operator()(const Heading& heading) const {
    out += fmt::format("<h3>{}</h3>\n", HtmlEscaped(heading.text));
  }
  void operator()(const Line& line) const {
    out += fmt::format("<p{}>{}</p>\n", line.indent > 1 ? " class=frame" : "", HtmlEscaped(line.text));
  }
  void operator()(const Table& table) const { TableWriter(table, out).Write(); }
  void operator()(const Details& details) const {
    out += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", HtmlEscaped(details.title),
                       EscapedLines(details.lines, "\n"));
  }

  void operator()(const Bar& bar) const {
    out += "<div class=parts role=img aria-label=\"The parts that the table lists\">";
    for (const Bar::Piece& piece : bar.pieces) {
      if (piece.bytes > 0)
        out += fmt::format(
            "<span data-kind=\"{0}\" style=flex-grow:{1} title=\"{2}: {3}\"><b>{3}</b>{2}</span>",
            HtmlEscaped(piece.kind), piece.bytes, HtmlEscaped(piece.name), ReadableBytes(piece.bytes));
    }
    out += "</div>\n";
  }
  void operator()(const RootPath& path) const {
    out += "<ol class=path>\n";
    for (const PathLine& line : LinesOf(path))
      out += fmt::format("<li{}><b>{}</b> &rarr; {}{}\n", line.is_blamed ? " class=blamed" : "",
                         HtmlEscaped(line.reference), HtmlEscaped(WithId(line.name, line.id)),
                         HtmlEscaped(line.remark));
    out += "</ol>\n";
  }
};

/// Each heading starts a card. A suspect's card also has its text, for the button that copies it.
void WriteSection(const Section& section, std::string& out) {
  out += fmt::format("<section id={}><h2>{}</h2>\n", section.id,
                     section.id == "diagnoses" ? "What is wrong"
                     : section.title.empty()   ? "Classes"
                                               : HtmlEscaped(section.title));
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
  out += fmt::format("<li data-field=\"{}\" data-bytes={} data-count={}{}><span>{}</span> {}",
                     HtmlEscaped(node.field), node.bytes, node.count,
                     node.id.empty() ? "" : " data-id=\"" + HtmlEscaped(node.id) + '"',
                     HtmlEscaped(node.name), ReadableBytes(node.bytes));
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
    return {report.growth->tree, "Graph of the growth",
            "Each bar is as wide as the growth of what it keeps alive."};
  return {std::nullopt, "", ""};
}

std::string TabOf(std::string_view id, std::string_view name) {
  return fmt::format("<a href=#{}>{}</a>", id,
                     name == "direct_buffers"  ? "outside the heap"
                     : name == "native_owners" ? "native memory"
                                               : name);
}

}  // namespace

// Names never reach the script, which reads them from the page.
std::string HtmlEscaped(std::string_view text) {
  std::string out;
  for (const char c : Printable(text)) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

std::string HtmlHead(std::string_view title) {
  return fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
      "script-src 'unsafe-inline'\">\n"
      "<title>heapcensus {}</title>\n<style>\n{}</style>\n",
      HtmlEscaped(title), kPageStyle);
}

std::string FormatHtml(const Report& report, Spelling spelling, std::string_view menu) {
  const std::string title = HtmlEscaped(TitleText(report));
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
                         fact.label, HtmlEscaped(fact.text));
  }
  return fmt::format(
      "{}{}<header><h1><small>heapcensus</small> "
      "{}</h1>\n<dl>{}</dl></header>\n<nav>{}</nav>\n<main>\n{}</main>\n"
      "<footer>End of heapcensus report{}</footer>\n<script>\n{}</script>\n</html>\n",
      HtmlHead(TitleText(report)), menu, title, facts, tabs, body, report.complete ? "" : " (incomplete)",
      kPageScript);
}

}  // namespace heapcensus
