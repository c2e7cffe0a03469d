#include "analysis/waste/occupancy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/objects/collections.h"

namespace heapcensus {

namespace {

using Sizing = CollectionSpec::Sizing;

std::uint64_t SlotsFor(Sizing sizing, std::uint64_t entries) {
  if (sizing == Sizing::kHashed) return std::bit_ceil((entries * 4 + 2) / 3);
  if (sizing == Sizing::kPairs) return 2 * std::max<std::uint64_t>(4, std::bit_ceil(entries * 3 / 2 + 1));
  return entries + (sizing == Sizing::kRing ? 1 : 0);
}

}  // namespace

bool Occupancies::IsBuilder(const LiveHeap& live, ClassId id) {
  return live.classes[id].name.starts_with("java.") &&
         HasTrait(live.LayoutOf(id), CollectionSpec::Trait::kBuilder);
}

const Occupancies::Fields& Occupancies::FieldsOf(Node node, ClassId id) {
  Fields& fields = of_class_[id];
  if (std::exchange(fields.are_found, true)) return fields;
  const ClassLayout& layout = live_.LayoutOf(id);
  const CollectionSpec* known = CollectionSpecOf(layout);
  if (known == nullptr || known->sizing == Sizing::kUnknown) return fields;
  fields.known = known;
  // A subclass may have fields of the same names.
  const auto declared = [&](std::string_view name) -> const FieldSpec* {
    const auto found = std::ranges::find_if(layout.fields, [&](const FieldSpec& field) {
      return field.name == name && layout.lineage.at(field.declarer) == fields.known->name;
    });
    return found == layout.fields.end() ? nullptr : &*found;
  };
  fields.count = declared(fields.known->count);
  fields.table = declared(fields.known->table);
  fields.coder = declared("coder");
  fields.changes = live_.FieldOf(node, "modCount");
  return fields;
}

std::optional<std::uint64_t> Occupancies::Count(const Occupancy& occupancy, const Fields& fields) const {
  if (fields.count != nullptr) return live_.BitsIn(occupancy.inner, *fields.count);
  if (fields.known->sizing == Sizing::kRing && occupancy.table != kNoNode) {
    std::uint64_t entries = 0;
    live_.ForEachEdge(occupancy.table, [&](Node /*to*/, Edge /*edge*/) { ++entries; });
    return entries;
  }
  if (fields.known->name != "java.util.concurrent.ConcurrentLinkedQueue")
    return CountEntries(live_, occupancy.inner);
  const Node head = live_.Follow(occupancy.inner, "head");
  return live_.Follow(head, "item") == kNoNode && live_.Follow(head, "next") == kNoNode ? std::optional(0)
                                                                                        : std::nullopt;
}

std::optional<Occupancy> Occupancies::Of(Node node, ClassId id) {
  Occupancy occupancy{node};
  // Properties extends Hashtable, and has wrapped another map since JDK 9.
  if (const CollectionSpec* known = FieldsOf(node, id).known;
      known == nullptr || known->name == "java.util.Hashtable") {
    occupancy.inner = Unwrapped(live_, node);
    id = live_.ClassOf(occupancy.inner);
  }
  const Fields& fields = FieldsOf(occupancy.inner, id);
  if (fields.known == nullptr) return std::nullopt;
  occupancy.table = live_.Follow(occupancy.inner, fields.table);
  const std::optional<std::uint64_t> entries = Count(occupancy, fields);
  if (!entries) return std::nullopt;
  occupancy.entries = *entries;
  occupancy.was_never_used =
      fields.changes != nullptr && live_.BitsIn(occupancy.inner, *fields.changes) == 0U;

  const std::optional<ArrayView> table = live_.Array(occupancy.table);
  if (!table) return occupancy;
  const std::uint64_t width =
      fields.coder != nullptr && live_.BitsIn(occupancy.inner, *fields.coder) == 1U ? 2 : 1;
  occupancy.room = table->length / (fields.known->sizing == Sizing::kPairs ? 2 : width);
  const std::uint64_t needed = SlotsFor(fields.known->sizing, occupancy.entries) * width;
  if (fields.known->sizing != Sizing::kFixed && 2 * needed <= table->length)
    occupancy.spare_bytes =
        model_.ArrayBytes(table->type, table->length) - model_.ArrayBytes(table->type, needed);
  return occupancy;
}

// An object with one reference to it goes with its holder. So does one that two of the parts refer to, such
// as a queue's only node; the empty array that all new lists share has one such reference.
const std::vector<Node>& Occupancies::PartsOf(Node node) {
  constexpr std::size_t kMostParts = 16;
  parts_.assign(1, node);
  met_once_.clear();
  const std::function<void(Node, Edge)> meet = [&](Node to, Edge edge) {
    if (edge.kind != EdgeKind::kField || parts_.size() == kMostParts || std::ranges::count(parts_, to) > 0)
      return;
    const bool goes = !live_.marks.shared.Contains(to) || std::ranges::count(met_once_, to) > 0 ||
                      live_.Follow(live_.Follow(to, "keySet"), "this$0") == to;
    if (goes && !live_.ClassName(to).starts_with("java.") && !live_.Array(to)) return;
    (goes ? parts_ : met_once_).push_back(to);
  };
  for (std::size_t read = 0; read < parts_.size();) live_.ForEachEdge(parts_[read++], meet);
  return parts_;
}

}  // namespace heapcensus
