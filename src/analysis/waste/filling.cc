#include "analysis/waste/filling.h"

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

/// The fields have kept their names from JDK 8 on.
struct Fillings::Known {
  enum class Sizing : std::uint8_t {
    kExact,
    kRing,    ///< One slot stays free.
    kHashed,  ///< At most three quarters full.
    kPairs,   ///< Two slots for an entry, and at most two thirds full.
    kFixed,   ///< Its size is a bound that somebody chose, or it has no array.
  };

  std::string_view name;
  std::string_view count;  ///< Empty if no plain field has it.
  std::string_view table;
  Sizing sizing;

  std::uint64_t SlotsFor(std::uint64_t entries) const {
    if (sizing == Sizing::kHashed) return std::bit_ceil((entries * 4 + 2) / 3);
    if (sizing == Sizing::kPairs) return 2 * std::max<std::uint64_t>(4, std::bit_ceil(entries * 3 / 2 + 1));
    return entries + (sizing == Sizing::kRing ? 1 : 0);
  }
};

bool Fillings::IsBuilder(const LiveObjects& live, ClassId id) {
  const std::string& name = live.classes[id].name;
  return name == "java.lang.StringBuilder" || name == "java.lang.StringBuffer" ||
         name == "java.io.ByteArrayOutputStream" || name == "java.io.CharArrayWriter";
}

const Fillings::Fields& Fillings::FieldsOf(Node node, ClassId id) {
  using enum Known::Sizing;
  static constexpr std::array<Known, 19> kKnown{{
      {"java.util.ArrayList", "size", "elementData", kExact},
      {"java.util.Vector", "elementCount", "elementData", kExact},
      {"java.util.PriorityQueue", "size", "queue", kExact},
      {"java.util.concurrent.PriorityBlockingQueue", "size", "queue", kExact},
      {"java.util.ArrayDeque", "", "elements", kRing},
      {"java.util.HashMap", "size", "table", kHashed},
      {"java.util.Hashtable", "count", "table", kHashed},
      {"java.util.WeakHashMap", "size", "table", kHashed},
      {"java.util.concurrent.ConcurrentHashMap", "", "table", kHashed},
      {"java.util.IdentityHashMap", "size", "table", kPairs},
      {"java.lang.AbstractStringBuilder", "count", "value", kExact},
      {"java.io.ByteArrayOutputStream", "count", "buf", kExact},
      {"java.io.CharArrayWriter", "count", "buf", kExact},
      {"java.util.LinkedList", "size", "", kFixed},
      {"java.util.TreeMap", "size", "", kFixed},
      {"java.util.concurrent.CopyOnWriteArrayList", "", "array", kFixed},
      {"java.util.concurrent.ArrayBlockingQueue", "count", "items", kFixed},
      {"java.util.concurrent.LinkedBlockingQueue", "", "", kFixed},
      {"java.util.concurrent.LinkedBlockingDeque", "count", "", kFixed},
  }};
  static constexpr Known kLinkedQueue{"java.util.concurrent.ConcurrentLinkedQueue", "", "", kFixed};

  Fields& fields = of_class_[id];
  if (std::exchange(fields.are_found, true)) return fields;
  const auto* known =
      std::ranges::find_if(kKnown, [&](const Known& each) { return live_.Extends(id, each.name); });
  if (known == kKnown.end() && !live_.Extends(id, kLinkedQueue.name)) return fields;
  fields.known = known == kKnown.end() ? &kLinkedQueue : known;
  // A subclass may have fields of the same names.
  const ClassLayout& layout = live_.LayoutOf(id);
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

std::optional<std::uint64_t> Fillings::Count(const Filling& filling, const Fields& fields) const {
  if (fields.count != nullptr) return live_.reader.BitsIn(filling.inner, *fields.count);
  if (fields.known->sizing == Known::Sizing::kRing && filling.table != kNoNode) {
    std::uint64_t entries = 0;
    live_.reader.ForEachEdge(filling.table, [&](Node /*to*/, Edge /*edge*/) { ++entries; });
    return entries;
  }
  if (fields.known->name != "java.util.concurrent.ConcurrentLinkedQueue")
    return CountEntries(live_, filling.inner);
  const Node head = live_.Follow(filling.inner, "head");
  return live_.Follow(head, "item") == kNoNode && live_.Follow(head, "next") == kNoNode ? std::optional(0)
                                                                                        : std::nullopt;
}

std::optional<Filling> Fillings::Of(Node node, ClassId id) {
  Filling filling{node};
  // Properties extends Hashtable, and has wrapped another map since JDK 9.
  if (const Known* known = FieldsOf(node, id).known;
      known == nullptr || known->name == "java.util.Hashtable") {
    filling.inner = Unwrapped(live_, node);
    id = live_.reader.ClassOf(filling.inner);
  }
  const Fields& fields = FieldsOf(filling.inner, id);
  if (fields.known == nullptr) return std::nullopt;
  filling.table = live_.Follow(filling.inner, fields.table);
  const std::optional<std::uint64_t> entries = Count(filling, fields);
  if (!entries) return std::nullopt;
  filling.entries = *entries;
  filling.was_never_used =
      fields.changes != nullptr && live_.reader.BitsIn(filling.inner, *fields.changes) == 0U;

  const std::optional<ArrayView> table = live_.Array(filling.table);
  if (!table) return filling;
  const std::uint64_t width =
      fields.coder != nullptr && live_.reader.BitsIn(filling.inner, *fields.coder) == 1U ? 2 : 1;
  filling.room = table->length / (fields.known->sizing == Known::Sizing::kPairs ? 2 : width);
  const std::uint64_t needed = fields.known->SlotsFor(filling.entries) * width;
  if (fields.known->sizing != Known::Sizing::kFixed && 2 * needed <= table->length)
    filling.spare_bytes =
        model_.ArrayBytes(table->type, table->length) - model_.ArrayBytes(table->type, needed);
  return filling;
}

// An object with one reference to it goes with its holder. So does one that two of the parts refer to, such
// as a queue's only node; the empty array that all new lists share has one such reference.
const std::vector<Node>& Fillings::PartsOf(Node node) {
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
  for (std::size_t read = 0; read < parts_.size();) live_.reader.ForEachEdge(parts_[read++], meet);
  return parts_;
}

}  // namespace heapcensus
