

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/dominators/dominators.h"
#include "analysis/paths/path_query.h"

namespace heapcensus {

/// The shortest paths to all instances of some classes. A byte counts for the nearest instance that dominates
/// it, so the paths' figures add up.
template <HeapGraph Heap>
Routes RoutesToInstances(LiveHeap<Heap>& live, const std::vector<bool>& classes, std::uint32_t top) {
  const Dominators<Heap> dominators(live);
  const ShortestPaths<Heap> paths(live);
  PathQuery<Heap> query(live, paths);
  dominators.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
    if (!classes[live.heap.Read(node).class_id]) return false;
    query.Add(node, bytes);
    return true;
  });
  return query.Finish(top);
}

}  // namespace heapcensus
