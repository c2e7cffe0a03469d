#pragma once

#include <algorithm>
#include <exception>

#include "analysis/dominators/dominators.h"

namespace heapcensus {

/// What the larger objects retain, from the one search that finds the dominators.
///
/// An object retains no more than the search finds below it. So it is enough to keep an entry for each shared
/// object, and for each with `floor` bytes below it. All other objects count for the nearest entry above
/// them, which dominates them. A shared object then counts for the nearest entry at or above its dominator.
template <HeapGraph Heap>
class RetainersOver {
 public:
  RetainersOver(const LiveHeapOf<Heap>& live, std::uint64_t floor) : live_(live), floor_(floor) {}

  /// See LiveHeap::ForEachRetainerOver.
  bool Run(const OnRetained& visit) {
    Semidominators solver;
    try {
      Visitor visitor{{live_, solver}, *this};
      visitor.sums.push_back({});
      visitor.search.Run(visitor);
    } catch (const TooDeep&) {
      return false;
    }
    FindDominatingEntries(solver.Solve(live_.supervisor));
    for (const Entry& entry : entries_) {
      if (entry.above != kTop) entries_[entry.above].bytes += entry.bytes;
      if (entry.bytes >= floor_)
        visit(entry.node, entry.above == kTop ? kNoNode : Node{entries_[entry.above].node}, entry.bytes);
    }
    return true;
  }

 private:
  static constexpr std::uint32_t kTop = ~std::uint32_t{0};
  // Every link of a long list would be an entry.
  static constexpr std::uint32_t kDeepest = 100'000;

  struct TooDeep : std::exception {};

  struct Entry {
    Node node;
    std::uint64_t bytes;
    Preorder number;
    std::uint32_t above;  // First its SharedIndex, or 0; then the place of the entry that it counts for.
  };

  struct Visitor : DominatorSearch<Heap> {
    struct Sum {
      std::uint64_t own;  // Without the entries below.
      std::uint64_t below;
      bool is_shared;
    };

    void Enter(const typename Heap::Object& object, Edge edge, bool is_shared) {
      if (sums.size() > kDeepest) throw TooDeep();
      DominatorSearch<Heap>::Enter(object, edge, is_shared);
      sums.push_back({object.bytes, object.bytes, is_shared});
    }

    void Leave() {
      const Sum sum = sums.pop_back();
      Sum& parent = sums[sums.size() - 1];
      parent.below += sum.below;
      if (!sum.is_shared && sum.below < owner.floor_) [[likely]] {
        parent.own += sum.own;
        return;
      }
      const auto& frame = this->search[this->search.top()];
      owner.entries_.push_back(
          {frame.node, sum.own, frame.number, sum.is_shared ? Raw(frame.payload.head) : 0});
    }

    RetainersOver& owner;
    MappedVector<Sum> sums = {};
  };

  /// Read backwards, each entry comes after those above it in the search, and `path` has just those.
  void FindDominatingEntries(const MappedVector<Preorder>& dominators) {
    std::vector<std::uint32_t> path;
    for (auto place = static_cast<std::uint32_t>(entries_.size()); place-- > 0;) {
      Entry& entry = entries_[place];
      while (!path.empty() && entries_[path.back()].number > entry.number) path.pop_back();
      const auto after =
          entry.above == 0 ? path.end()
                           : std::ranges::upper_bound(path, dominators[entry.above], {},
                                                      [&](std::uint32_t at) { return entries_[at].number; });
      entry.above = after == path.begin() ? kTop : *(after - 1);
      path.push_back(place);
    }
  }

  const LiveHeapOf<Heap>& live_;
  std::uint64_t floor_;
  MappedVector<Entry> entries_;  // In the order in which the search leaves them.
};

}  // namespace heapcensus
