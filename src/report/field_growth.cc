#include "report/field_growth.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr std::size_t kGrownFieldsListed = 10;

struct Grown {
  FieldRow row;
  bool is_of_new_objects;  // It grew because there are more objects that have it.
};

bool LiesWithin(const FieldRow& inner, const FieldRow& outer) {
  return std::ranges::count(inner.within, outer.field) > 0;
}

std::optional<Grown> Compare(const FieldSizes& before, FieldRow row, std::uint64_t least_bytes) {
  constexpr std::uint64_t kSmallObjectBytes = 16 << 10;
  const auto was = std::ranges::find(before.rows, row.field, &FieldRow::field);
  row.growth_is_least = was == before.rows.end();
  const std::uint64_t old_bytes = row.growth_is_least ? before.floor_bytes : was->retained_bytes;
  if (row.retained_bytes < old_bytes + std::max<std::uint64_t>(least_bytes, 1)) return std::nullopt;
  const std::uint64_t growth = row.retained_bytes - old_bytes;
  row.growth_bytes = static_cast<std::int64_t>(growth);
  const std::uint64_t each = row.retained_bytes / std::max<std::uint64_t>(row.count, 1);
  const bool is_of_new_objects = row.growth_is_least
                                     ? each < kSmallObjectBytes
                                     : row.count > was->count && (row.count - was->count) * each * 2 > growth;
  return Grown{std::move(row), is_of_new_objects};
}

void AddFields(const Retainer& node, const Retainer& parent, std::vector<std::string>& above, RootPath& path,
               std::map<std::string, FieldRow>& rows) {
  const bool is_static = node.kind == ReferenceKind::kStaticField;
  const bool is_field = is_static || (node.kind == ReferenceKind::kField && !IsJdkName(parent.name));
  const std::string name = is_static ? node.field : parent.name + '.' + node.field;
  const bool counts = is_field && std::ranges::count(above, name) == 0;
  const RootPath outer = path;
  if (is_static) path.steps.clear();
  if (is_static || !path.steps.empty())
    path.steps.push_back(
        {node.field.empty() ? "(further references)" : node.field, node.name, {}, {}, {}, node.kind});
  if (counts) {
    FieldRow& row = rows.try_emplace(name, FieldRow{name, 0, 0, above,
                                                    path.steps.empty() ? std::nullopt : std::optional(path)})
                        .first->second;
    row.count += parent.count;
    row.retained_bytes += node.bytes;
    above.push_back(name);
  }
  for (const Retainer& child : node.children) AddFields(child, node, above, path, rows);
  if (counts) above.pop_back();
  path = outer;
}

}  // namespace

std::vector<FieldRow> GrownFields(const FieldSizes& before, const FieldSizes& now) {
  std::vector<Grown> grown;
  for (const FieldRow& row : now.rows) {
    if (std::optional<Grown> each = Compare(before, row, now.floor_bytes / 2))
      grown.push_back(std::move(*each));
  }
  std::vector<FieldRow> causes;
  for (const Grown& each : grown) {
    const auto explains = [&](const Grown& other) {
      return LiesWithin(each.row, other.row) ||
             (!other.is_of_new_objects && other.row.growth_bytes >= each.row.growth_bytes);
    };
    if (!each.is_of_new_objects || std::ranges::none_of(grown, explains)) causes.push_back(each.row);
  }
  // A field of the JDK's own classes is no cause where its path comes from another field that grew as much.
  std::erase_if(causes, [&, all = causes](const FieldRow& row) {
    return row.count > 1 && IsJdkName(row.field) && row.path &&
           std::ranges::any_of(all, [&](const FieldRow& outer) {
             return std::ranges::count(row.path->steps, outer.field, &PathStep::field) > 0 &&
                    *outer.growth_bytes >= *row.growth_bytes / 5 * 4;
           });
  });
  std::vector<FieldRow> nearest;
  for (const FieldRow& row : causes) {
    const auto takes_over = [&](const FieldRow& inner) {
      return LiesWithin(inner, row) && *inner.growth_bytes >= *row.growth_bytes / 5 * 4;
    };
    if (std::ranges::none_of(causes, takes_over)) nearest.push_back(row);
  }
  std::ranges::stable_sort(nearest, std::greater(), [](const FieldRow& row) { return *row.growth_bytes; });
  nearest.resize(std::min(nearest.size(), kGrownFieldsListed));
  return nearest;
}

FieldSizes FieldsIn(const Retainer& tree) {
  std::map<std::string, FieldRow> rows;
  std::vector<std::string> above;
  RootPath path;
  path.root = "static";
  for (const Retainer& child : tree.children) AddFields(child, tree, above, path, rows);
  FieldSizes sizes{tree.bytes / 1000, {}};
  for (auto& [name, row] : rows) sizes.rows.push_back(std::move(row));
  return sizes;
}

Retainer GrowthTree(const FieldSizes& before, const FieldSizes& now, std::uint64_t total_bytes) {
  const std::vector<FieldRow> causes = GrownFields(before, now);
  std::vector<FieldRow> grown;
  for (const FieldRow& row : now.rows) {
    if (std::optional<Grown> each = Compare(before, row, now.floor_bytes / 2))
      grown.push_back(std::move(each->row));
  }
  // The deepest first, so that each is complete when it joins its parent.
  std::ranges::stable_sort(grown, std::greater(), [](const FieldRow& row) { return row.within.size(); });
  std::vector<Retainer> nodes(grown.size() + 1);
  nodes.back().name = "the growth";
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    Retainer& node = nodes[at];
    std::ranges::stable_sort(node.children, std::greater(), &Retainer::bytes);
    node.bytes = at == grown.size() ? total_bytes : static_cast<std::uint64_t>(*grown[at].growth_bytes);
    // A field may lie partly in each of several others, and then has no place: its bytes are in their bars.
    const auto leads_to_cause = [&](const Retainer& child) {
      return std::ranges::any_of(causes, [&](const FieldRow& cause) {
        return cause.field == child.name || std::ranges::count(cause.within, child.name) > 0;
      });
    };
    std::stable_partition(node.children.begin(), node.children.end(), leads_to_cause);
    std::uint64_t room = node.bytes;
    for (Retainer& child : std::exchange(node.children, {})) {
      // Something else may have shrunk.
      if (leads_to_cause(child) && child.bytes > room)
        node.bytes += child.bytes - std::exchange(room, child.bytes);
      if (child.bytes <= room) room -= node.children.emplace_back(std::move(child)).bytes;
    }
    if (at == grown.size()) break;
    node.name = grown[at].field;
    std::size_t parent = at + 1;
    while (parent < grown.size() && !LiesWithin(grown[at], grown[parent])) ++parent;
    nodes[parent].children.push_back(std::move(node));
  }
  return nodes.back();
}

}  // namespace heapcensus
