#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

constexpr std::size_t kGrownPathsShown = 3;

void AddGrownFields(const std::vector<FieldRow>& rows, Section& section) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const FieldRow& row = rows[i];
    const std::string text =
        fmt::format("{} grew by {}{}, and retains {}{}.", row.field, row.growth_is_least ? "at least " : "",
                    ReadableBytes(static_cast<std::uint64_t>(row.growth_bytes.value_or(0))),
                    ReadableBytes(row.retained_bytes),
                    row.count > 1 ? fmt::format(" in {} objects", Grouped(row.count)) : "");
    if (i >= kGrownPathsShown) {
      if (i == kGrownPathsShown) section.blocks.emplace_back(Heading{"Other fields"});
      section.blocks.emplace_back(Line{text});
      continue;
    }
    section.blocks.emplace_back(Heading{text, i == 0 ? Tone::kAlarm : Tone::kTitle});
    if (row.path) section.blocks.emplace_back(*row.path);
  }
  if (!rows.empty()) section.blocks.emplace_back(Heading{"Classes"});
}

Table ChangesTable(const std::vector<MemoryChange>& changes, std::string title,
                   const std::function<std::string(std::string)>& name_of) {
  Table table{{"Growth", "Now", std::move(title)}, {}};
  for (const MemoryChange& each : changes)
    table.rows.push_back(
        {{ChangeFigure(static_cast<std::int64_t>(each.bytes - each.before_bytes)), BytesFigure(each.bytes)},
         name_of(each.kind)});
  return table;
}

Table GrownClasses(const Growth& growth) {
  const bool retained = std::ranges::any_of(
      growth.classes, [](const ClassRow& row) { return row.growth && row.growth->retained_bytes; });
  Table table{{"Count", "Size", "Size now", "Class"}, {}, true};
  if (retained) table.titles.insert(table.titles.begin() + 2, "Retained");
  for (const ClassRow& row : growth.classes) {
    const Change change = row.growth.value_or(Change{});
    std::vector<Figure> figures{{SignedCount(change.count), static_cast<double>(change.count)},
                                ChangeFigure(change.bytes)};
    if (retained) figures.push_back(change.retained_bytes ? ChangeFigure(*change.retained_bytes) : Figure{});
    figures.push_back(BytesFigure(row.bytes));
    table.rows.push_back({figures, ClassLabel(row.name, row.loader)});
  }
  if (growth.unlisted_classes > 0)
    table.rows.push_back(
        {{},
         fmt::format("({} changed)", Counted(growth.unlisted_classes, "other class", "other classes")),
         true});
  return table;
}

}  // namespace

Section GrowthSection(const Growth& growth) {
  Section section{"growth",
                  fmt::format("Growth since {}: {} objects, {}",
                              growth.since.empty() ? "the report before" : growth.since,
                              SignedCount(growth.totals.count), SignedBytes(growth.totals.bytes)),
                  {}};
  if (!growth.parts.empty()) {
    const MemoryChange& first = growth.parts[0];
    if (first.bytes > first.before_bytes)
      section.blocks.emplace_back(
          Line{fmt::format("The part of the process that grew most is {}, by {}.", MemoryName(first.kind),
                           ReadableBytes(first.bytes - first.before_bytes))});
    section.blocks.emplace_back(ChangesTable(growth.parts, "Part of the process", MemoryName));
  }
  if (!growth.native_owners.empty())
    section.blocks.emplace_back(
        ChangesTable(growth.native_owners, "Owner of native memory", std::identity()));
  std::vector<std::string> changes;
  for (const MemoryChange& change : growth.memory) {
    if (change.bytes != change.before_bytes)
      changes.push_back(
          fmt::format("{} {}", MemoryName(change.kind),
                      SignedBytes(static_cast<std::int64_t>(change.bytes - change.before_bytes))));
  }
  if (!changes.empty() && growth.parts.empty())
    section.blocks.emplace_back(Line{fmt::format("Memory: {}", fmt::join(changes, ", "))});
  AddGrownFields(growth.fields, section);
  const Table table = GrownClasses(growth);
  // Two accounts of the process have no classes.
  if (table.rows.empty() && growth.unknown_classes == 0 && !growth.parts.empty()) return section;
  section.blocks.push_back(table.rows.empty() ? Block(Line{growth.unknown_classes == 0
                                                               ? "No class changed."
                                                               : "No class that both reports list changed."})
                                              : Block(table));
  if (growth.unknown_classes > 0)
    section.blocks.emplace_back(Line{fmt::format("Not compared: {} that only one report lists.",
                                                 Counted(growth.unknown_classes, "class", "classes"))});
  return section;
}

}  // namespace heapcensus
