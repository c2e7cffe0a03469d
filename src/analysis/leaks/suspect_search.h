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
#include "analysis/dominators/retained_together.h"
#include "analysis/leaks/suspects.h"
#include "analysis/paths/skeleton_routes.h"
#include "analysis/paths/skeleton_search.h"

namespace heapcensus {

/// Where a RetainerTree comes from. The suspects' sizes are exact with both.
enum class Grouping {
  kByDominators,  ///< Every group's size is exact, for tens of bytes an object.
  kByLandmarks,   ///< Several times as fast, in a few bits an object.
};

struct SuspectLimits {
  RetainerTree::Limits tree;
  SkeletonLimits skeleton;
};

struct SuspectsFound {
  std::vector<SuspectFacts> suspects;
  RetainerTree tree;
};

/// For a heap of any shape.
inline std::uint64_t EstimateSuspectsMemory(const Marks& marks, Grouping grouping) {
  constexpr std::uint64_t kSearchBytesPerObject = 32;
  const std::uint64_t bitmap = marks.shared.ResidentBytes();
  const std::uint64_t fixed = (3 << 20) + marks.by_class.size() * 128;
  if (grouping == Grouping::kByDominators)
    return fixed + EstimateDominatorsMemory(marks) + marks.total.count * kSearchBytesPerObject;
  return fixed + std::max(marks.live.ResidentBytes() / 2, marks.shared_count + bitmap / 2);
}

template <HeapGraph Heap>
class SuspectSearch {
 public:
  SuspectSearch(LiveHeap<Heap>& live, SuspectLimits limits) : live_(live), limits_(limits) {}

  SuspectsFound Run(Grouping grouping) {
    if (grouping == Grouping::kByLandmarks) {
      skeleton_ = SkeletonSearch(live_, limits_.skeleton).ToSamples();
      const Skeleton samples = skeleton_.Copy();
      const Landmarks landmarks(live_, samples);
      return Find([&](RetainerTree& tree) { return LandmarkGrouper(live_, samples, landmarks, tree); });
    }
    const Dominators dominators(live_);
    NodeSet large = live_.NewSet();
    dominators.ForEachRetained([&](Node node, std::uint64_t bytes) {
      if (bytes * 10 > live_.total.bytes) large.Insert(node);
      return false;
    });
    return Find([&](RetainerTree& tree) { return DominatorGrouper(live_, dominators, large, tree); });
  }

 private:
  // For the many shapes of a mixed group.
  static constexpr std::uint32_t kShapesCompared = 32;
  // A few for each sample tell who holds it, and a singleton may have millions.
  static constexpr std::size_t kReferrersOfEach = 16;
  static constexpr std::size_t kReferrersInAll = 4096;

  /// Where there would be too many groups, as in a syntax tree, fewer levels are told apart.
  template <class MakeGrouper>
  SuspectsFound Find(MakeGrouper make_grouper) {
    for (RetainerTree::Limits limits = limits_.tree;; limits.depth /= 3) {
      if (limits.depth <= 1) limits = {1, std::numeric_limits<std::uint32_t>::max()};
      RetainerTree tree(limits);
      auto grouper = make_grouper(tree);
      try {
        grouper.Fill();
      } catch (const RetainerTree::Full&) {
        continue;
      }
      tree.Finish();
      std::vector<SuspectFacts> suspects = FindSuspects(
          tree, live_.labels,
          {[&](const std::vector<Node>& nodes) { return PathsTo(nodes); },
           [&](const std::vector<Node>& nodes) { return ByEveryReferrer(nodes); },
           [&](const std::vector<RetainerTree::Id>& groups) { return Retained(grouper.MembersOf(groups)); }});
      return {std::move(suspects), std::move(tree)};
    }
  }

  const Skeleton& SkeletonWith(const std::vector<Node>& nodes) {
    if (std::ranges::any_of(nodes, [&](Node node) { return skeleton_.Find(node) == Skeleton::kNoJoint; })) {
      skeleton_ = SkeletonSearch(live_, limits_.skeleton).To(nodes);
    }
    return skeleton_;
  }

  Routes PathsTo(const std::vector<Node>& nodes) {
    SkeletonRoutes routes(live_, SkeletonWith(nodes));
    for (const Node node : nodes) routes.Add(node, 1);
    return routes.Finish(kShapesCompared);
  }

  Routes ByEveryReferrer(const std::vector<Node>& nodes) {
    NodeMap<std::vector<SideEdges::Entry>> references;
    for (const Node node : nodes) references[node] = {};
    const std::size_t most = std::max(kReferrersOfEach, kReferrersInAll / nodes.size());
    std::mutex mutex;
    ScanTogether(live_.heap, live_.marks.live, live_.supervisor,
                 [&](const Heap& heap, Node from, unsigned /*hand*/) {
                   ForAllEdges(heap, heap.Read(from), [&](Node to, Edge edge) {
                     std::vector<SideEdges::Entry>* found = references.Find(to);
                     if (found == nullptr || edge.kind > EdgeKind::kElement) [[likely]]
                       return;
                     const std::lock_guard lock(mutex);
                     if (found->size() < most) found->push_back({from, to, edge});
                   });
                 });
    std::vector<SideEdges::Entry> edges;
    for (const Node node : nodes) edges.insert(edges.end(), references[node].begin(), references[node].end());
    std::ranges::stable_sort(edges, {}, &SideEdges::Entry::from);
    std::vector<Node> holders;
    holders.reserve(edges.size());
    for (const SideEdges::Entry& entry : edges) holders.push_back(entry.from);
    SkeletonRoutes routes(live_, SkeletonWith(holders));
    for (const SideEdges::Entry& entry : edges) routes.AddThrough(entry.from, entry.edge, entry.to);
    return routes.Finish(kShapesCompared);
  }

  std::pair<std::map<Label, Tally>, std::uint64_t> Retained(NodeSet members) {
    const std::vector<Tally> gone = RetainedTogether(live_, std::move(members));
    std::map<Label, Tally> by_name;
    std::uint64_t loaders = 0;
    for (ClassId id = 0; id < gone.size(); ++id) {
      if (gone[id].count > 0) by_name[live_.ClassLabel(id)] += gone[id];
      if (live_.IsLoader(id)) loaders += gone[id].count;
    }
    return {by_name, loaders};
  }

  LiveHeap<Heap>& live_;
  SuspectLimits limits_;
  Skeleton skeleton_;
};

}  // namespace heapcensus
