// Who holds given objects, and how much those retain.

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
#include "analysis/paths/skeleton_routes.h"
#include "analysis/paths/skeleton_search.h"

namespace heapcensus {

/// The shortest paths to all instances of some classes. A byte counts for the nearest instance that dominates
/// it, so the paths' figures add up.
template <HeapGraph Heap>
Routes RoutesToInstances(LiveHeap<Heap>& live, const std::vector<bool>& classes, std::uint32_t top) {
  const Dominators<Heap> dominators(live);
  const ShortestPaths<Heap> paths(live);
  PathQuery<Heap> query(live, paths);
  dominators.ForEachRetained([&](Node node, std::uint64_t bytes) {
    if (!classes[live.heap.Read(node).class_id]) return false;
    query.Add(node, bytes);
    return true;
  });
  return query.Finish(top);
}

/// One for each of these live objects.
template <HeapGraph Heap>
std::vector<Route> RoutesTo(LiveHeap<Heap>& live, const std::vector<Node>& nodes) {
  const Skeleton skeleton = SkeletonSearch(live, {}).To(nodes);
  std::vector<Route> found;
  for (const Node node : nodes) {
    SkeletonRoutes routes(live, skeleton);
    routes.Add(node, 0);
    found.push_back(routes.Finish(1).listed.at(0).route);
  }
  return found;
}

/// The paths to the instances of a class, each weighed by `bytes_of(node)`. Those that weigh nothing are left
/// out.
template <HeapGraph Heap>
Routes RoutesByWeight(LiveHeap<Heap>& live, std::string_view class_name,
                      const std::function<std::uint64_t(Node)>& bytes_of, std::uint32_t top) {
  std::vector<Node> nodes;
  std::mutex mutex;
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    if (live.classes[id].name != class_name || live.marks.by_class[id].count == 0) continue;
    ScanTogether(live.heap, live.marks.live, live.supervisor,
                 [&](const Heap& heap, Node node, unsigned /*hand*/) {
                   if (heap.Read(node).class_id != id) [[likely]]
                     return;
                   const std::lock_guard lock(mutex);
                   if (bytes_of(node) > 0) nodes.push_back(node);
                 });
  }
  if (nodes.empty()) return {};
  std::ranges::sort(nodes);
  const Skeleton skeleton = SkeletonSearch(live, {}).To(nodes);
  SkeletonRoutes routes(live, skeleton);
  for (const Node node : nodes) routes.Add(node, bytes_of(node));
  return routes.Finish(top);
}

/// Nothing for those that are not live.
template <HeapGraph Heap>
std::vector<std::optional<std::uint64_t>> RetainedBytesOf(const LiveHeap<Heap>& live,
                                                          const std::vector<Node>& nodes) {
  NodeMap<std::optional<std::uint64_t>> found;
  for (const Node node : nodes) found[node] = std::nullopt;
  Dominators<Heap>(live).ForEachRetained([&](Node node, std::uint64_t bytes) {
    if (auto* wanted = found.Find(node)) *wanted = bytes;
    return false;
  });
  std::vector<std::optional<std::uint64_t>> retained;
  retained.reserve(nodes.size());
  for (const Node node : nodes) retained.push_back(found[node]);
  return retained;
}

}  // namespace heapcensus
