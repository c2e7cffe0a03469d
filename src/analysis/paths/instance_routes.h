

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/dominators/dominators.h"
#include "analysis/dominators/tracked_below.h"
#include "analysis/paths/path_sorter.h"

namespace heapcensus {

/// The shortest paths to all instances of some classes. A byte counts for the nearest instance that dominates
/// it, so the paths' figures add up.
template <HeapGraph Heap>
Routes RoutesToInstances(LiveHeapOf<Heap>& live, const std::vector<bool>& classes, std::uint32_t top) {
  const Dominators<Heap>& dominators = live.DominatorTree();
  PathSorter<Heap> sorter(live, live.AllPaths());
  TrackedBelow tracked(live);
  dominators.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    const bool counts = classes[live.heap.Read(node).class_id];
    std::vector<Node> below = tracked.Take(node);
    counts ? sorter.Add(node, bytes, below) : tracked.Give(dominator, std::move(below));
    return counts;
  });
  return sorter.Finish(top);
}

}  // namespace heapcensus
