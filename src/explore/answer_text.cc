#include "explore/answer_text.h"

#include <fmt/format.h>

#include "base/credentials.h"
#include "base/java_names.h"
#include "base/text.h"
#include "report/document.h"
#include "report/json_keys.h"
#include "report/phrases.h"

namespace heapcensus::explore {
namespace {

constexpr std::size_t kLongestOwnValue = 4000;

std::string Shortened(std::string text, std::size_t longest) {
  if (text.size() <= longest) return text;
  while ((static_cast<unsigned char>(text[longest]) & 0xc0) == 0x80 && longest > 0) --longest;
  return text.substr(0, longest) + "...";
}

bool IsBoolean(const Item& item) {
  return (item.type == "boolean" || item.type == "java.lang.Boolean") &&
         std::holds_alternative<std::int64_t>(item.value);
}

std::string ItemText(const Item& item) {
  return item.type.empty() ? "null" : WithId(item.type, item.id) + DetailsText(item);
}

Json JsonOf(const Cell& cell) {
  return std::visit(
      [](const auto& value) {
        if constexpr (std::is_same_v<decltype(value), const std::monostate&>) {
          return Json();
        } else {
          return Json(value);
        }
      },
      cell);
}

Json JsonOf(const Item& item, std::size_t longest = kLongestOwnValue) {
  Json object = Json::object();
  JsonWriter put(object);
  put.Maybe("id", item.id);
  put.Maybe("class", item.type);
  put("retained_bytes", item.retained_bytes);
  put("size", item.size);
  if (item.type.empty() || item.value != Cell{})
    object["value"] = IsBoolean(item) ? Json(item.value != Cell{std::int64_t{0}}) : JsonOf(item.value);
  if (const auto* text = std::get_if<std::string>(&item.value)) object["value"] = Shortened(*text, longest);
  put.Maybe("values", item.names);
  return object;
}

std::string CsvField(const Cell& cell, Display display) {
  std::string text = CellText(cell);
  if (!std::holds_alternative<std::string>(cell)) return text;
  // A spreadsheet would run it as a formula.
  const std::size_t start = text.find_first_not_of(' ');
  if (start != std::string::npos &&
      std::string_view("=+-@\t\r\n").find(text[start]) != std::string_view::npos)
    text.insert(0, 1, '\'');
  if (display != Display::kFile) text = Printable(text);
  if (!text.empty() && text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  ReplaceAll(text, "\"", "\"\"");
  return '"' + text + '"';
}

}  // namespace

std::string DetailsText(const Item& item, std::size_t longest) {
  std::string text;
  if (item.size)
    text = IsArrayName(item.type) ? " of length " + Grouped(*item.size)
                                  : " with " + Counted(*item.size, "entry", "entries");
  if (const auto* value = std::get_if<std::string>(&item.value)) {
    text += " = " + (*value == kMasked ? *value : Quoted(Shortened(*value, longest)));
  } else if (item.value != Cell{}) {
    text += " = " + (!IsBoolean(item)                      ? CellText(item.value)
                     : item.value == Cell{std::int64_t{0}} ? "false"
                                                           : "true");
  }
  return text + ValuesText(item.names);
}

std::string TitleText(const Listing& list) {
  if (list.rows.size() == list.total || list.rows.empty())
    return fmt::format("{}: {}", list.title, list.total == 0 ? "none" : Grouped(list.total));
  return fmt::format("{}: {} to {} of {}", list.title, Grouped(list.first + 1),
                     Grouped(list.first + list.rows.size()), Grouped(list.total));
}

std::vector<std::pair<std::string, std::string>> FactsOf(const ObjectPage& page) {
  std::vector<std::pair<std::string, std::string>> facts{
      {"Size", fmt::format("{} itself, and it retains {}", ReadableBytes(page.bytes),
                           ReadableBytes(page.object.retained_bytes.value_or(0)))}};
  if (!IsJdkLoaderLabel(page.loader)) facts.emplace_back("Loader", page.loader);
  if (page.instances)
    facts.emplace_back("Class", fmt::format("{}, {}", Counted(page.instances->count, "instance", "instances"),
                                            ReadableBytes(page.instances->bytes)));
  for (const std::string& warning : page.warnings) facts.emplace_back("WARNING", warning);
  for (const std::string& note : page.notes) facts.emplace_back("Note", note);
  return facts;
}

std::string FormatText(const ObjectPage& page, const Paging& paging, std::string_view next_page) {
  std::string out =
      Printable(WithId(page.object.type, page.object.id) + DetailsText(page.object, kLongestOwnValue)) + '\n';
  auto facts = FactsOf(page);
  if (page.dominator) facts.emplace(facts.begin() + 1, "Within", ItemText(*page.dominator));
  for (const auto& [label, text] : facts) out += fmt::format("{:<9}{}\n", label, Printable(text));
  for (const Listing& list : page.lists) {
    // A further page has only the lists that go on.
    if (paging.page > 1 && (list.rows.empty() || list.first == 0)) continue;
    Table table{{"Retained", ""}, {}};
    for (const Listing::Row& row : list.rows) {
      const std::string name = row.key ? ItemText(*row.key) : row.name;
      const std::string text = !row.item                 ? name
                               : list.key == "referrers" ? ItemText(*row.item) + ", through " + name
                                                         : name +
                                                               (name.empty()           ? ""
                                                                : row.item->id.empty() ? ": "
                                                                                       : " -> ") +
                                                               ItemText(*row.item);
      table.rows.push_back(
          {{row.item && row.item->retained_bytes ? BytesFigure(*row.item->retained_bytes) : Figure{}}, text});
    }
    Section section{list.key, TitleText(list), {}};
    if (!list.rows.empty()) section.blocks.emplace_back(table);
    if (!list.rows.empty() && list.first + list.rows.size() < list.total)
      section.blocks.emplace_back(Line{fmt::format("({} {} has the next)", next_page, paging.page + 1)});
    out += '\n' + heapcensus::FormatText(section);
  }
  return paging.page > 1 ? out : out + '\n' + heapcensus::FormatText(Section{"path", "Path", {page.path}});
}

std::string FormatJson(const ObjectPage& page, Display display) {
  Json object{{"command", "inspect"}};
  object.update(JsonOf(page.object, Contents::kLongestText));
  JsonWriter put(object);
  put("bytes", page.bytes);
  put("loader", page.loader);
  if (page.dominator) object["dominator"] = JsonOf(*page.dominator);
  for (const Listing& list : page.lists) {
    Json rows = Json::array();
    for (const Listing::Row& row : list.rows) {
      Json& added = rows.emplace_back(row.item ? JsonOf(*row.item) : Json::object());
      if (!row.name.empty()) added["name"] = Trim(row.name);
      if (row.key) added["key"] = JsonOf(*row.key);
    }
    object[list.key] = {{"total", list.total}, {"first", list.first}, {"rows", std::move(rows)}};
  }
  put("path", page.path);
  put("warnings", page.warnings);
  put("notes", page.notes);
  return JsonLine(object, display != Display::kFile);
}

std::string FormatTable(const QueryResult& result) {
  constexpr std::size_t kWidest = 60;
  constexpr std::size_t kLongestCell = 1000;
  const auto width_of = [](const std::string& text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
  };
  std::vector<std::vector<std::string>> lines(1);
  for (const std::string& name : result.columns) lines[0].push_back(Printable(name));
  std::vector<bool> has_text(result.columns.size());
  for (const std::vector<Cell>& row : result.rows) {
    lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      lines.back().push_back(row[i] == Cell{} ? "NULL"
                                              : Printable(Shortened(CellText(row[i]), kLongestCell)));
      has_text[i] = has_text[i] || std::holds_alternative<std::string>(row[i]);
    }
  }
  std::vector<std::size_t> widths(result.columns.size());
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], std::min(width_of(line[i]), kWidest));
  }
  std::string out;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], width_of(line[i])), ' ');
      const bool is_last = i + 1 == line.size();
      out += (has_text[i] ? line[i] + (is_last ? "" : padding) : padding + line[i]) + (is_last ? "\n" : "  ");
    }
  }
  return out;
}

std::string FormatJson(const QueryResult& result, Display display) {
  // Row by row, since a tree of them all would take several times their memory.
  std::string out = JsonLine({{"command", "query"},
                              {"complete", !result.has_more},
                              {"warnings", result.warnings},
                              {"notes", result.notes},
                              {"columns", result.columns}},
                             display != Display::kFile);
  out.replace(out.size() - 2, 2, ",\"rows\":[");
  for (const std::vector<Cell>& row : result.rows) {
    Json cells = Json::array();
    for (const Cell& cell : row) cells.push_back(JsonOf(cell));
    out += JsonLine(cells, display != Display::kFile);
    out.back() = ',';
  }
  if (!result.rows.empty()) out.pop_back();
  return out += "]}\n";
}

std::string FormatCsv(const QueryResult& result, Display display) {
  std::string out;
  const auto add = [&](const auto& cells) {
    for (const auto& cell : cells) out += CsvField(cell, display) + ',';
    out.back() = '\n';
  };
  add(result.columns);
  std::ranges::for_each(result.rows, add);
  return out;
}

}  // namespace heapcensus::explore
