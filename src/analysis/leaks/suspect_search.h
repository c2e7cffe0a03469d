#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "analysis/dominators/dominator_grouper.h"
#include "analysis/dominators/landmark_grouper.h"
#include "analysis/leaks/suspects.h"
#include "analysis/live_heap.h"
#include "analysis/paths/skeleton_search.h"

namespace heapcensus {

template <HeapGraph Heap>
class SuspectSearch {
 public:
  SuspectSearch(LiveHeapOf<Heap>& live, SuspectLimits limits) : live_(live), limits_(limits) {}

  SuspectsFound Run(Grouping grouping) {
    if (grouping == Grouping::kByLandmarks) {
      SkeletonLimits sampling = limits_.skeleton;
      sampling.samples = static_cast<std::uint64_t>(static_cast<double>(sampling.samples) *
                                                    std::max(0.1 / limits_.share, 1.0));
      const Skeleton samples = SkeletonSearch(live_, sampling).ToSamples();
      const Landmarks landmarks(live_, samples, limits_.share);
      return Find(samples,
                  [&](RetainerTree& tree) { return LandmarkGrouper(live_, samples, landmarks, tree); });
    }
    const Dominators<Heap>& dominators = live_.DominatorTree();
    NodeSet large = live_.NewSet();
    dominators.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
      if (static_cast<double>(bytes) > limits_.share * static_cast<double>(live_.total.bytes))
        large.Insert(node);
      return false;
    });
    return Find({}, [&](RetainerTree& tree) { return DominatorGrouper(live_, dominators, large, tree); });
  }

 private:
  /// Where there would be too many groups, as in a syntax tree, fewer levels are told apart.
  template <class MakeGrouper>
  SuspectsFound Find(const Skeleton& known, MakeGrouper make_grouper) {
    for (RetainerTree::Limits limits = limits_.tree;; limits.depth /= 3) {
      if (limits.depth <= 1) limits = {1, std::numeric_limits<std::uint32_t>::max()};
      RetainerTree tree(limits);
      auto grouper = make_grouper(tree);
      try {
        grouper.Fill();
      } catch (const RetainerTree::Full&) {
        continue;
      }
      tree.Finish(limits_.only_tree);
      if (limits_.only_tree) return {{}, std::move(tree)};

      HolderSearch holders(live_, known.Copy());
      const auto members_of = [&](const std::vector<RetainerTree::Id>& groups) {
        return grouper.MembersOf(groups);
      };
      std::vector<SuspectFacts> suspects = FindSuspects(tree, limits_.share, {live_, holders, members_of});
      return {std::move(suspects), std::move(tree)};
    }
  }

  LiveHeapOf<Heap>& live_;
  SuspectLimits limits_;
};

}  // namespace heapcensus
