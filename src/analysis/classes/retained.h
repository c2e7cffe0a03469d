#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/classes/class_sets.h"
#include "analysis/classes/groups.h"
#include "analysis/traversal/marks.h"
#include "base/failure.h"

// Exact retained sizes for all classes at once.
//
// A class retains an object when every path to the object passes one of its instances. So each object has
// a set of classes: its own, plus the intersection of its referrers' sets. An object with one referrer
// just extends that referrer's set, so only shared objects store one, in 4 bytes. Each shared object heads
// a tree of unshared ones; the tree is read again whenever the set of its head shrinks, until none does.
namespace heapcensus {

struct RetainedLimits {
  std::size_t set_capacity = ClassSets::kDefaultCapacity;
  /// A tree that takes more steps waits until all small trees have settled, so it is seldom read twice.
  std::uint64_t small_tree_steps = 2048;
};

/// One pass, for the groups that `sets` takes.
template <HeapGraph Heap>
class RetainedPass {
 public:
  RetainedPass(Groups& groups, const Heap& heap, const Marks& marks, const NodeRanks& ranks, ClassSets sets,
               std::uint64_t small_tree_steps, Supervisor& supervisor)
      : groups_(groups),
        heap_(heap),
        marks_(marks),
        ranks_(ranks),
        sets_(std::move(sets)),
        small_tree_steps_(small_tree_steps),
        pacer_(supervisor),
        heads_(marks.shared_count, Pages::kDense),
        reached_(heap.NodeLimit()),
        shrunk_(heap.NodeLimit()),
        last_class_offer_(heap.ClassCount()) {}

  /// Throws ClassSets::Full, and then leaves `retained` as it was.
  void AddTo(std::vector<std::uint64_t>& retained) {
    Settle();
    AddUpTrees();
    std::vector<std::span<const ClassId>> sets;
    for (const auto& [set, bytes] : TakeTallies()) {
      for (const ClassId member : sets.emplace_back(sets_.Members(set))) retained[member] += bytes;
    }
    for (const auto& [node, set] : samples_) groups_.Sample(node, sets_.Members(set));
    groups_.Review(sets, retained);
  }

 private:
  using Set = ClassSets::Id;
  using Tallies = std::vector<std::pair<Set, std::uint64_t>>;
  static constexpr std::uint64_t kAllSteps = std::numeric_limits<std::uint64_t>::max();

  static constexpr Set kSetMask = (1U << 30) - 1;
  static constexpr std::size_t kOffersInLine = 32;

  struct Head {
    Set above : 30;  // The classes on every path so far, without the head's own. 0 until it is reached.
    bool waiting : 1;
    bool large : 1;
  };

  struct Item {
    Node node;
    Set set;
    ClassId edges_of;  // From Enter on: its class if its edges may be in groups, else kNone.
  };

  template <class Visit>
  void ForEachGroup(Node node, ClassId id, Visit visit) {
    const Groups::OfClass& known = groups_.by_class[id];
    visit(known.group);
    if (known.asks_object) [[unlikely]]
      visit(groups_.OfObject(node, id));
  }

  /// Reads trees. Their sets start from those of their heads' items, and leave out `outer`.
  template <bool kOffers, bool kTallies>
  struct TreeVisitor {
    RetainedPass& pass;
    Set outer;
    std::uint64_t steps_left;

    bool Next(Item& item) {
      if (pass.stack_.empty()) return false;
      item = pass.stack_.pop_back();
      return true;
    }
    bool Enter(Item& item, const typename Heap::Object& object) {
      pass.ForEachGroup(item.node, object.class_id,
                        [&](ClassId group) { item.set = pass.sets_.Add(item.set, group); });
      item.edges_of = pass.groups_.by_class[object.class_id].asks_edges ? object.class_id : Groups::kNone;
      if constexpr (kTallies) {
        pass.Count(item.set, object.bytes);
        // By a hash, so that a tree that is read again has the same samples.
        if (item.node * 0x9e3779b97f4a7c15 >> 32 < object.bytes * pass.sample_odds_) [[unlikely]]
          pass.NoteSample(item.node, outer, item.set);
      }
      if constexpr (kOffers) pass.OfferToClass(object.class_id, outer, item.set);
      return true;
    }
    void Follow(const Item& from, Node to, Edge edge) {
      if (!pass.marks_.InGraph(to, edge)) return;
      const bool is_shared = pass.marks_.shared.Contains(to);
      if (is_shared && !kOffers) return;
      const Set set = from.edges_of == Groups::kNone
                          ? from.set
                          : pass.sets_.Add(from.set, pass.groups_.OfEdge(from.node, from.edges_of, edge));
      if (!is_shared) {
        pass.stack_.push_back({to, set, {}});
      } else {
        pass.Offer(to, pass.sets_.Union(outer, set));
        steps_left -= steps_left > 0 ? 1 : 0;
      }
    }
    bool GoOn() {
      pass.pacer_.Step();
      return steps_left-- > 0;
    }
  };

  template <bool kTallies>
  bool OfferTree(Node head, Set start, Set outer, std::uint64_t steps) {
    stack_.truncate(0);
    stack_.push_back({head, start, {}});
    TreeVisitor<true, kTallies> visitor{*this, outer, steps};
    return Traverse<Item>(heap_, visitor);
  }

  /// Notes one more way to reach a shared object. Offers wait in line while first the object's rank and
  /// then its head are fetched from memory.
  void Offer(Node node, Set path) {
    if (offers_made_ - offers_applied_ == kOffersInLine) ApplyOldestOffer();
    ranks_.Prefetch(node);
    offers_[offers_made_++ % kOffersInLine] = {node, path, {}};
    const Item& halfway = offers_[(offers_made_ + kOffersInLine / 2) % kOffersInLine];
    __builtin_prefetch(&heads_[ranks_[halfway.node]]);
  }

  void ApplyOldestOffer() {
    const auto [node, path, unused] = offers_[offers_applied_++ % kOffersInLine];
    Head& head = heads_[ranks_[node]];
    const Set before = head.above;
    const Set after = before == 0 ? path : sets_.Intersect(before, path);
    if (after == before) return;
    head.above = after & kSetMask;
    if (head.waiting) return;
    head.waiting = true;
    if (head.large) {
      large_.push_back(node);
    } else {
      (before == 0 ? reached_ : shrunk_).Push(node);
    }
  }

  void OfferToClass(ClassId id, Set outer, Set set) {
    const std::uint64_t offer = std::uint64_t{outer} << 32 | set;
    if (last_class_offer_[id] == offer) [[likely]]
      return;
    last_class_offer_[id] = offer;
    if (heap_.ClassObject(id) != kNoNode) Offer(heap_.ClassObject(id), sets_.Union(outer, set));
  }

  void Settle() {
    for (const Root& root : heap_.Roots()) Offer(root.node, ClassSets::kEmpty);
    for (Node node = 0;;) {
      // Corrections go first, so that they catch up with the search before it carries a stale set far.
      if (Pop(shrunk_, node) || Pop(reached_, node)) {
        SettleSmallTree(node);
      } else if (offers_applied_ != offers_made_) {
        while (offers_applied_ != offers_made_) ApplyOldestOffer();
      } else if (!large_.empty()) {
        SettleLargeTree(large_.front());
        large_.pop_front();
      } else {
        return;
      }
    }
  }

  bool Pop(WorkList& list, Node& node) {
    if (!list.PopOldest(node)) return false;
    if (const Node soon = list.Peek(8); soon != kNoNode) heap_.Prefetch(soon);
    return true;
  }

  void SettleSmallTree(Node node) {
    Head& head = heads_[ranks_[node]];
    head.waiting = false;
    // The head's own class is in its set anyway, so losing it would be no reason to come back.
    ForEachGroup(node, heap_.Read(node).class_id,
                 [&](ClassId group) { head.above = sets_.Remove(head.above, group) & kSetMask; });
    if (!head.large && OfferTree<false>(node, head.above, ClassSets::kEmpty, small_tree_steps_)) return;
    head.large = true;
    if (!head.waiting) large_.push_back(node);
    head.waiting = true;
  }

  /// Its tallies leave out the head's set, so they stay right and the tree need not be read to add it up.
  void SettleLargeTree(Node node) {
    Head& head = heads_[ranks_[node]];
    head.waiting = false;
    OfferTree<true>(node, ClassSets::kEmpty, head.above, kAllSteps);
    large_tallies_[node] = TakeTallies();
  }

  /// Most trees have an object or two, so many are read at once, and their memory arrives together.
  void AddUpTrees() {
    constexpr std::size_t kTreesAtOnce = 256;
    const auto read_trees = [&] {
      TreeVisitor<false, true> visitor{*this, ClassSets::kEmpty, kAllSteps};
      Traverse<Item>(heap_, visitor);
    };
    stack_.truncate(0);
    std::size_t rank = 0;
    marks_.ForEachShared([&](Node node) {
      const Head head = heads_[rank++];
      if (head.large) {
        for (const auto& [set, bytes] : large_tallies_.at(node)) Count(sets_.Union(head.above, set), bytes);
        return;
      }
      stack_.push_back({node, head.above, {}});
      if (stack_.size() == kTreesAtOnce) read_trees();
    });
    read_trees();
  }

  [[gnu::noinline]] void NoteSample(Node node, Set outer, Set set) {
    samples_[node] = sets_.Union(outer, set);
  }

  void Count(Set set, std::uint64_t bytes) {
    if (set >= bytes_by_set_.size()) [[unlikely]]
      bytes_by_set_.resize(sets_.limit());
    if (bytes_by_set_[set] == 0) [[unlikely]]
      counted_sets_.push_back(set);
    bytes_by_set_[set] += bytes;
  }

  Tallies TakeTallies() {
    Tallies tallies;
    for (const Set set : counted_sets_) tallies.emplace_back(set, std::exchange(bytes_by_set_[set], 0));
    counted_sets_.clear();
    return tallies;
  }

  Groups& groups_;
  const Heap& heap_;
  const Marks& marks_;
  const NodeRanks& ranks_;
  ClassSets sets_;
  std::uint64_t small_tree_steps_;
  Pacer pacer_;
  MappedVector<Head> heads_;
  std::array<Item, kOffersInLine> offers_{};
  std::uint64_t offers_made_ = 0;
  std::uint64_t offers_applied_ = 0;
  WorkList reached_;
  WorkList shrunk_;
  std::deque<Node> large_;
  std::unordered_map<Node, Tallies> large_tallies_;
  MappedVector<Item> stack_;
  std::vector<std::uint64_t> last_class_offer_;
  std::vector<std::uint64_t> bytes_by_set_;
  std::vector<Set> counted_sets_;
  std::uint64_t sample_odds_ =
      (std::uint64_t{2048} << 32) / (marks_.total.bytes + 1) + 1;  // For each byte, in 2^32.
  std::map<Node, Set> samples_;
};

inline std::vector<ClassId> EveryGroup(const Groups& groups) {
  std::vector<ClassId> all(groups.count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Puts the groups with the most objects first.
inline void SortByCount(std::vector<ClassId>& order, const Groups& groups, const Marks& marks) {
  std::vector<std::uint64_t> objects(groups.count);
  for (ClassId id = 0; id < marks.by_class.size(); ++id) {
    if (const ClassId group = groups.by_class[id].group; group != Groups::kNone)
      objects[group] += marks.by_class[id].count;
  }
  std::ranges::stable_sort(order, std::greater(), [&](ClassId group) { return objects[group]; });
}

/// The retained bytes of every group.
template <HeapGraph Heap>
std::vector<std::uint64_t> RetainedBytesBy(Groups& groups, const Heap& heap, const Marks& marks,
                                           Supervisor& supervisor, RetainedLimits limits = {}) {
  if (marks.shared_count > std::numeric_limits<std::uint32_t>::max()) {
    throw Failure(StatusCode::kOverBudget, "retained sizes are limited to 2^32 shared objects");
  }
  std::vector<std::uint64_t> retained(groups.count);
  const NodeRanks ranks(marks.shared);
  // A heap with too many distinct sets is done for a part of the groups at a time. Thousands of rare classes
  // multiply the sets of the common ones below them, so those two kinds are parted first.
  constexpr std::size_t kCommon = 512;
  std::vector<ClassId> all = EveryGroup(groups);
  std::vector<std::span<const ClassId>> parts{all};
  while (!parts.empty()) {
    const std::span<const ClassId> part = parts.back();
    parts.pop_back();
    const std::size_t capacity = part.size() > 1 ? limits.set_capacity : ClassSets::kDefaultCapacity;
    RetainedPass<Heap> pass(groups, heap, marks, ranks, ClassSets(part, capacity), limits.small_tree_steps,
                            supervisor);
    try {
      pass.AddTo(retained);
    } catch (const ClassSets::Full&) {
      if (groups.Simplify()) {
        all = EveryGroup(groups);
        parts = {all};
        continue;
      }
      std::size_t cut = part.size() / 2;
      if (part.size() == all.size()) {
        SortByCount(all, groups, marks);
        cut = std::min(cut, kCommon);
      }
      parts.push_back(part.first(cut));
      parts.push_back(part.subspan(cut));
    }
    supervisor.NotePeakMemory();
  }
  return retained;
}

/// The retained bytes of every class.
template <HeapGraph Heap>
std::vector<std::uint64_t> RetainedBytes(const Heap& heap, const Marks& marks, Supervisor& supervisor,
                                         RetainedLimits limits = {}) {
  Groups classes(heap.ClassCount());
  return RetainedBytesBy(classes, heap, marks, supervisor, limits);
}

}  // namespace heapcensus
