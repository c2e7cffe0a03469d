#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

// JSON has them all.
constexpr std::size_t kObjectsDescribed = 10;

std::string ObjectText(const ObjectRow& object) {
  return WithId(object.name, object.id) +
         (object.entries ? " with " + Counted(*object.entries, "entry", "entries") : "") +
         ValuesText(object.values);
}

void AddBranch(const Retainer& node, std::size_t depth, std::uint64_t least_bytes, std::uint64_t total_bytes,
               Table& table) {
  const std::string field = node.field.empty() ? "" : ReferenceText(node) + " -> ";
  table.rows.push_back(
      {{CountFigure(node.count), BytesFigure(node.bytes), ShareFigure(node.bytes, total_bytes)},
       std::string(2 * depth, ' ') + field + WithId(node.name, node.count == 1 ? node.id : "")});
  for (const Retainer& child : node.children) {
    if (child.bytes >= least_bytes) AddBranch(child, depth + 1, least_bytes, total_bytes, table);
  }
}

}  // namespace

Section ObjectsSection(const std::vector<ObjectRow>& objects, std::uint64_t total_bytes) {
  Section section{"objects", "The objects that retain most", {}};
  if (objects.empty()) return {section.id, section.title, {Line{"There is no live instance."}}};
  Table table{{"Retained", "Heap", "Object"}, {}};
  for (const ObjectRow& object : objects)
    table.rows.push_back(
        {{BytesFigure(object.retained_bytes), ShareFigure(object.retained_bytes, total_bytes)},
         ObjectText(object),
         false,
         {},
         table.rows.size() < kObjectsDescribed ? table.rows.size() + 1 : 0});
  section.blocks.emplace_back(table);
  for (std::size_t i = 0; i < std::min(objects.size(), kObjectsDescribed); ++i) {
    const ObjectRow& object = objects[i];
    section.blocks.emplace_back(Heading{fmt::format("Object {}: {} retains {}", i + 1, ObjectText(object),
                                                    ReadableBytes(object.retained_bytes))});
    AddAllocated(object.allocated, section);
    section.blocks.emplace_back(object.path);
    Table fields{{"Retained", "Heap", "Its largest fields"}, {}};
    for (const Retainer& field : object.fields)
      fields.rows.push_back({{BytesFigure(field.bytes), ShareFigure(field.bytes, total_bytes)},
                             ReferenceText(field) + " -> " + field.name});
    std::uint64_t rest = object.retained_bytes;
    for (const Retainer& field : object.fields) rest -= std::min(rest, field.bytes);
    if (!fields.rows.empty() && rest * 200 > object.retained_bytes)
      fields.rows.push_back({{BytesFigure(rest), ShareFigure(rest, total_bytes)},
                             "(its other fields, what several of them share, and the object itself)",
                             true});
    if (!fields.rows.empty()) section.blocks.emplace_back(fields);
  }
  return section;
}

Section TreeSection(const Retainer& tree, std::uint64_t total_bytes) {
  constexpr std::uint64_t kSmallestPart = 100;
  Table table{{"Count", "Retained", "Heap", "Field and class"}, {}};
  AddBranch(tree, 0, tree.bytes / kSmallestPart, total_bytes, table);
  return {"retainers",
          "Who retains what",
          {table, Line{"Each row retains the rows below it. Those under 1% of the first are left out."}}};
}

Section GroupsSection(const ClassGroups& groups, std::uint64_t total_bytes, Spelling spelling) {
  Table table{{"Classes", "Count", "Size", "Heap", groups.by == "package" ? "Package" : "Loader"}, {}};
  for (const GroupRow& row : groups.rows) {
    table.rows.push_back({{CountFigure(row.classes), CountFigure(row.count), BytesFigure(row.bytes),
                           ShareFigure(row.bytes, total_bytes)},
                          row.name});
    std::vector<Figure>& figures = table.rows.back().figures;
    if (row.retained_bytes)
      figures.insert(figures.end(),
                     {BytesFigure(*row.retained_bytes), ShareFigure(*row.retained_bytes, total_bytes)});
  }
  if (!groups.rows.empty() && groups.rows[0].retained_bytes)
    table.titles.insert(table.titles.end() - 1, {"Retained", "Heap"});
  if (const RowSum& rest = groups.rest; rest.classes > 0) {
    table.rows.push_back({{CountFigure(rest.classes), CountFigure(rest.count), BytesFigure(rest.bytes),
                           ShareFigure(rest.bytes, total_bytes)},
                          "(others; " + Spelt("top", "0", spelling) + " shows all)",
                          true});
  }
  return {"groups", "By " + groups.by, {table}};
}

}  // namespace heapcensus
