#include "analysis/objects/collections.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string_view>

#include "base/java_names.h"
#include "graph/collection_table.h"

namespace heapcensus {
namespace {

Role RoleOfObject(const LiveHeap& live, Node node) { return live.RoleOf(live.ClassOf(node)); }

const FieldSpec* FirstField(const LiveHeap& live, Node node, const auto& fields) {
  for (const std::string_view field : fields) {
    if (const FieldSpec* spec = live.FieldOf(node, field)) return spec;
  }
  return nullptr;
}

Node FirstOf(const LiveHeap& live, Node node, const auto& fields) {
  return live.Follow(node, FirstField(live, node, fields));
}

bool IsCons(const LiveHeap& live, Node node) {
  return live.ClassName(node) == "scala.collection.immutable.$colon$colon";
}

/// Adds up a field of the objects in an array.
std::optional<std::int64_t> SumOver(const LiveHeap& live, Node array, std::string_view field) {
  std::int64_t sum = 0;
  for (std::uint32_t i = 0, length = live.ReferenceCount(array); i < length; ++i) {
    const Node element = live.ElementOf(array, i);
    const std::optional<std::int64_t> number = element == kNoNode ? 0 : live.Number(element, field);
    if (!number) return std::nullopt;
    sum += *number;
  }
  return sum;
}

/// The count that the collection keeps itself.
std::optional<std::int64_t> KeptCount(const LiveHeap& live, Node node) {
  if (const auto base = live.Number(node, "baseCount"))
    return *base + SumOver(live, live.Follow(node, "counterCells"), "value").value_or(0);
  if (const Node segments = live.Follow(node, "segments"); live.ReferenceCount(segments) > 0)
    return SumOver(live, segments, "count");
  for (const std::string_view field : kCountFields) {
    if (const auto count = live.Number(node, field)) return count;
    if (const auto count = live.Number(live.Follow(node, field), "value")) return count;
    // Scala keeps it in the top node, and a tree has its colour in the sign.
    for (const char* top : {"rootNode", "tree"}) {
      if (const auto count = live.Number(live.Follow(node, top), field)) return *count & 0x7fff'ffff;
    }
  }
  return std::nullopt;
}

class EntryWalk {
 public:
  EntryWalk(const LiveHeap& live, Node collection, const std::function<bool(const Entry&)>& visit)
      : live_(live),
        visit_(visit),
        pacer_(live.supervisor),
        seen_(live.NewSet()),
        waiting_(live.NodeLimit()),
        is_vector_(live.ClassName(collection).starts_with("scala.collection.immutable.Vector")) {
    Reach(collection);
    for (Node node = 0; going_on_ && waiting_.PopNewest(node);) Read(node);
  }

 private:
  void Reach(Node node) {
    if (node != kNoNode && seen_.Insert(node)) waiting_.Push(node);
  }

  /// The fields of one class that the walk reads.
  struct Plan {
    std::vector<const FieldSpec*> onward;
    const FieldSpec* key = nullptr;
    const FieldSpec* value = nullptr;
    bool has_pairs = false;
  };

  Plan PlanFor(Node node) const {
    if (IsCons(live_, node))
      return {{live_.FieldOf(node, "next"), live_.FieldOf(node, "tl")}, nullptr, live_.FieldOf(node, "head")};
    const bool is_part = RoleOfObject(live_, node) == Role::kPart;
    const bool has_table = live_.FieldOf(node, "table") != nullptr;
    const std::string& name = live_.ClassName(node);
    Plan plan;
    // The tries of Scala and Clojure have each key right before its value.
    plan.has_pairs = name.ends_with("MapNode") || name.ends_with("Map$BitmapIndexedNode") ||
                     name.ends_with("PersistentArrayMap");
    for (const std::string_view field : kOnwardFields) {
      const bool leads_elsewhere = field == "queue" ? is_part || has_table
                                   : field == "head"
                                       ? has_table
                                       : (field == "tail" || field == "values") && IsJdkName(name);
      if (!leads_elsewhere && live_.FieldOf(node, field) != nullptr)
        plan.onward.push_back(live_.FieldOf(node, field));
    }
    if (is_part) {
      plan.key = FirstField(live_, node, kKeyFields);
      plan.value = FirstField(live_, node, kValueFields);
    }
    return plan;
  }

  void Read(Node node) {
    pacer_.Step();
    if (const std::optional<ArrayView> array = live_.Array(node)) return ReadArray(node, *array);
    const auto [place, is_new] = plans_.try_emplace(live_.ClassOf(node));
    if (is_new) place->second = PlanFor(node);
    const Plan& plan = place->second;
    for (const FieldSpec* field : plan.onward) {
      const Node to = live_.Follow(node, field);
      const std::optional<ArrayView> pairs = plan.has_pairs ? live_.Array(to) : std::nullopt;
      pairs ? ReadArray(to, *pairs, true) : Reach(to);
    }
    Offer({live_.Follow(node, plan.key), live_.Follow(node, plan.value), node});
  }

  void ReadArray(Node node, const ArrayView& array, bool has_pairs = false) {
    Node key = kNoNode;
    for (std::uint32_t i = 0; going_on_ && array.type == ValueType::kReference && i < array.length; ++i) {
      pacer_.Step();
      const Node element = live_.ElementOf(node, i);
      if (element == kNoNode) continue;
      if (is_vector_ && live_.ClassName(node).ends_with("[][]")) {
        Reach(element);
      } else if (RoleOfObject(live_, element) != Role::kPart) {
        has_pairs&& key == kNoNode ? void(key = element)
                                   : Offer({std::exchange(key, kNoNode), element, node});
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

  const LiveHeap& live_;
  const std::function<bool(const Entry&)>& visit_;
  Pacer pacer_;
  NodeSet seen_;
  WorkList waiting_;
  std::map<ClassId, Plan> plans_;
  bool is_vector_;
  unsigned depth_ = 0;
  bool going_on_ = true;
};

}  // namespace

Node Unwrapped(const LiveHeap& live, Node node) {
  for (int depth = 0; depth < 4 && RoleOfObject(live, node) != Role::kPlain; ++depth) {
    Node inner = FirstOf(live, node, kWrappedFields);
    if (live.ClassName(inner) == "java.util.concurrent.atomic.AtomicReference")
      inner = live.Follow(inner, "value");
    if (inner == kNoNode || RoleOfObject(live, inner) != Role::kCollection) break;
    node = inner;
  }
  return node;
}

std::optional<std::uint64_t> CountEntries(const LiveHeap& live, Node node) {
  node = Unwrapped(live, node);
  if (RoleOfObject(live, node) != Role::kCollection) return std::nullopt;
  if (const std::optional<std::int64_t> kept = KeptCount(live, node))
    return kept >= 0 ? std::optional(static_cast<std::uint64_t>(*kept)) : std::nullopt;
  if (!HasTrait(live.LayoutOf(live.ClassOf(node)), CollectionSpec::Trait::kKeepsNoCount) &&
      !IsCons(live, node))
    return std::nullopt;
  if (const auto known = live.counted_entries.find(node); known != live.counted_entries.end())
    return known->second;
  // The head of a skip list has no key, and may have a value.
  const bool needs_key = live.IsA(node, "java.util.AbstractMap");
  std::uint64_t count = 0;
  ForEachEntry(live, node, [&](const Entry& entry) {
    count += entry.value != kNoNode && (entry.key != kNoNode || !needs_key) ? 1U : 0U;
    return true;
  });
  constexpr std::uint64_t kWorthKeeping = 10'000;
  if (count >= kWorthKeeping) live.counted_entries[node] = count;
  return count;
}

void ForEachEntry(const LiveHeap& live, Node node, const std::function<bool(const Entry&)>& visit) {
  const bool is_set = HasTrait(live.LayoutOf(live.ClassOf(node)), CollectionSpec::Trait::kSet);
  const std::function<bool(const Entry&)> as_element = [&](const Entry& entry) {
    return visit({kNoNode, entry.key != kNoNode ? entry.key : entry.value, entry.holder});
  };
  const EntryWalk walk(live, Unwrapped(live, node), is_set ? as_element : visit);
}

std::string UsualClass(const LiveHeap& live, const std::vector<Node>& nodes) {
  std::map<std::string_view, std::size_t> counts;
  for (const Node node : nodes) {
    if (++counts[live.ClassName(node)] * 2 > nodes.size()) return live.ClassName(node);
  }
  return "";
}

std::vector<Entry> SomeEntries(const LiveHeap& live, Node node) {
  constexpr std::size_t kEnough = 1000;
  std::vector<Entry> entries;
  ForEachEntry(live, node, [&](const Entry& entry) {
    entries.push_back(entry);
    return entries.size() < kEnough;
  });
  return entries;
}

}  // namespace heapcensus
