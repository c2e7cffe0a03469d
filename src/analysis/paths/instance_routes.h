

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
#include "analysis/paths/path_query.h"

namespace heapcensus {

/// The shortest paths to all instances of some classes. A byte counts for the nearest instance that dominates
/// it, so the paths' figures add up.
template <HeapGraph Heap>
Routes RoutesToInstances(LiveHeap<Heap>& live, const std::vector<bool>& classes, std::uint32_t top) {
  const Dominators<Heap> dominators(live);
  const ShortestPaths<Heap> paths(live);
  PathQuery<Heap> query(live, paths);
  TrackedBelow tracked(live);
  dominators.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    const bool counts = classes[live.heap.Read(node).class_id];
    std::vector<Node> below = tracked.Take(node);
    counts ? query.Add(node, bytes, below) : tracked.Give(dominator, std::move(below));
    return counts;
  });
  return query.Finish(top);
}

}  // namespace heapcensus
