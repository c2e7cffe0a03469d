#include "analysis/objects/collections.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string_view>

#include "base/java_names.h"

namespace heapcensus {
namespace {

Role RoleOfObject(const LiveObjects& live, Node node) { return live.RoleOf(live.reader.ClassOf(node)); }

template <std::size_t kCount>
Node FirstOf(const LiveObjects& live, Node node, const std::array<std::string_view, kCount>& fields) {
  for (const std::string_view field : fields) {
    if (const FieldSpec* spec = live.FieldOf(node, field)) return live.Follow(node, spec);
  }
  return kNoNode;
}

/// Adds up a field of the objects in an array.
std::optional<std::int64_t> SumOver(const LiveObjects& live, Node array, std::string_view field) {
  std::int64_t sum = 0;
  for (std::uint32_t i = 0, length = live.Array(array).value_or(ArrayView{}).length; i < length; ++i) {
    const Node element = live.reader.ElementOf(array, i);
    const std::optional<std::int64_t> number = element == kNoNode ? 0 : live.Number(element, field);
    if (!number) return std::nullopt;
    sum += *number;
  }
  return sum;
}

/// The count that the collection keeps itself.
std::optional<std::int64_t> KeptCount(const LiveObjects& live, Node node) {
  if (const auto base = live.Number(node, "baseCount"))
    return *base + SumOver(live, live.Follow(node, "counterCells"), "value").value_or(0);
  if (const Node segments = live.Follow(node, "segments"); segments != kNoNode)
    return SumOver(live, segments, "count");
  for (const std::string_view field : {"size", "elementCount", "count"}) {
    if (const auto count = live.Number(node, field)) return count;
    if (const auto count = live.Number(live.Follow(node, field), "value")) return count;
  }
  if (const auto array = live.Array(live.Follow(node, "array"));
      array && live.IsA(node, "java.util.concurrent.CopyOnWriteArrayList"))
    return array->length;
  return std::nullopt;
}

class EntryWalk {
 public:
  EntryWalk(const LiveObjects& live, Node collection, const std::function<bool(const Entry&)>& visit)
      : live_(live),
        visit_(visit),
        pacer_(live.supervisor),
        seen_(live.NewSet()),
        waiting_(live.reader.NodeLimit()) {
    Reach(collection);
    for (Node node = 0; going_on_ && waiting_.PopNewest(node);) Read(node);
  }

 private:
  void Reach(Node node) {
    if (node != kNoNode && seen_.Insert(node)) waiting_.Push(node);
  }

  void Read(Node node) {
    pacer_.Step();
    if (const std::optional<ArrayView> array = live_.Array(node)) return ReadArray(node, *array);
    // Only forwards: links back and across would lead to the same nodes again.
    constexpr std::array<std::string_view, 14> kOnward{"table", "elementData", "elements", "array", "queue",
                                                       "items", "segments",    "first",    "head",  "root",
                                                       "node",  "next",        "left",     "right"};
    const bool is_part = RoleOfObject(live_, node) == Role::kPart;
    const bool has_table = live_.FieldOf(node, "table") != nullptr;
    for (const std::string_view field : kOnward) {
      const bool leads_elsewhere = field == "queue" ? is_part || has_table : field == "head" && has_table;
      if (!leads_elsewhere) Reach(live_.Follow(node, field));
    }
    if (is_part) Offer({FirstOf(live_, node, kKeys), FirstOf(live_, node, kValues), node});
  }

  void ReadArray(Node node, const ArrayView& array) {
    for (std::uint32_t i = 0; going_on_ && array.type == ValueType::kReference && i < array.length; ++i) {
      pacer_.Step();
      const Node element = live_.reader.ElementOf(node, i);
      if (element == kNoNode) continue;
      if (RoleOfObject(live_, element) != Role::kPart) {
        Offer({kNoNode, element, node});
      } else if (seen_.Insert(element)) {
        Read(element);
      }
    }
  }

  void Offer(Entry entry) {
    // A cache may wrap each value in a node of its own, or in a reference.
    while (entry.value != kNoNode && RoleOfObject(live_, entry.value) == Role::kPart && depth_++ < 3) {
      const Node inner = FirstOf(live_, entry.value, std::array<std::string_view, 2>{"value", "referent"});
      if (inner != kNoNode) entry.value = inner;
    }
    depth_ = 0;
    if (going_on_ && (entry.key != kNoNode || entry.value != kNoNode)) going_on_ = visit_(entry);
  }

  static constexpr std::array<std::string_view, 2> kKeys{"key", "referent"};
  static constexpr std::array<std::string_view, 4> kValues{"value", "val", "item", "valueReference"};

  const LiveObjects& live_;
  const std::function<bool(const Entry&)>& visit_;
  Pacer pacer_;
  NodeSet seen_;
  WorkList waiting_;
  unsigned depth_ = 0;
  bool going_on_ = true;
};

}  // namespace

Node Unwrapped(const LiveObjects& live, Node node) {
  constexpr std::array<std::string_view, 10> kInner{"map",      "m",     "c",          "al",   "q",
                                                    "delegate", "cache", "localCache", "data", "backingMap"};
  for (int depth = 0; depth < 4 && RoleOfObject(live, node) != Role::kPlain; ++depth) {
    const Node inner = FirstOf(live, node, kInner);
    if (inner == kNoNode || RoleOfObject(live, inner) != Role::kCollection) break;
    node = inner;
  }
  return node;
}

std::optional<std::uint64_t> CountEntries(const LiveObjects& live, Node node) {
  node = Unwrapped(live, node);
  if (RoleOfObject(live, node) != Role::kCollection) return std::nullopt;
  if (const std::optional<std::int64_t> kept = KeptCount(live, node))
    return kept >= 0 ? std::optional(static_cast<std::uint64_t>(*kept)) : std::nullopt;
  constexpr std::array<std::string_view, 5> kUncounted{
      "java.util.ArrayDeque", "java.util.concurrent.ConcurrentLinkedQueue",
      "java.util.concurrent.ConcurrentLinkedDeque", "java.util.concurrent.LinkedTransferQueue",
      "java.util.concurrent.ConcurrentSkipListMap"};
  if (std::ranges::none_of(kUncounted, [&](std::string_view name) { return live.IsA(node, name); }))
    return std::nullopt;
  std::uint64_t count = 0;
  ForEachEntry(live, node, [&](const Entry& entry) {
    // The head of a skip list has no key, and may have a value.
    count += entry.value != kNoNode && (entry.key != kNoNode || live.FieldOf(entry.holder, "key") == nullptr)
                 ? 1U
                 : 0U;
    return true;
  });
  return count;
}

void ForEachEntry(const LiveObjects& live, Node node, const std::function<bool(const Entry&)>& visit) {
  const bool is_set = live.IsA(node, "java.util.AbstractSet") ||
                      live.IsA(node, "java.util.concurrent.ConcurrentHashMap$KeySetView") ||
                      live.IsA(node, "java.util.Collections$SynchronizedSet") ||
                      live.IsA(node, "java.util.Collections$UnmodifiableSet");
  const std::function<bool(const Entry&)> as_element = [&](const Entry& entry) {
    return visit({kNoNode, entry.key != kNoNode ? entry.key : entry.value, entry.holder});
  };
  const EntryWalk walk(live, Unwrapped(live, node), is_set ? as_element : visit);
}

std::string UsualClass(const LiveObjects& live, const std::vector<Node>& nodes) {
  std::map<std::string_view, std::size_t> counts;
  for (const Node node : nodes) {
    if (++counts[live.ClassName(node)] * 2 > nodes.size()) return live.ClassName(node);
  }
  return "";
}

std::vector<Entry> SomeEntries(const LiveObjects& live, Node node) {
  constexpr std::size_t kEnough = 1000;
  std::vector<Entry> entries;
  ForEachEntry(live, node, [&](const Entry& entry) {
    entries.push_back(entry);
    return entries.size() < kEnough;
  });
  return entries;
}

}  // namespace heapcensus
