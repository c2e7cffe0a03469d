#pragma once

#include "analysis/dominators/group_retainers.h"
#include "analysis/leaks/loaders.h"
#include "analysis/leaks/suspects.h"
#include "analysis/paths/path_query.h"

namespace heapcensus {

/// The analyses that rest on the dominator tree and on shortest paths. Each of the two is made when it is
/// first needed.
template <HeapGraph Heap>
class HolderSearch {
 public:
  /// Only a heap that can read a field's value knows its direct buffers' sizes.
  static constexpr bool kKnowsDirectBuffers = requires(const Heap& heap) { heap.DirectBufferBytes(Node{}); };

  HolderSearch(const Heap& heap, const Marks& marks, const std::vector<ClassInfo>& classes,
               Supervisor& supervisor)
      : live_(heap, marks, classes, supervisor) {}

  void FindSuspects(Census& census, RetainerTree::Limits limits = {}) {
    const RetainerTree tree = GroupRetainers(live_, dominators(), limits);
    census.suspects =
        heapcensus::FindSuspects(tree, live_.labels,
                                 {[&](const std::vector<Node>& nodes) { return Shortest(nodes); },
                                  [&](const std::vector<Node>& nodes) { return ByEveryReferrer(nodes); }});
    census.retainers = tree.Export(RetainerTree::kTop, live_.labels);
  }

  /// A byte counts for the nearest instance that dominates it, so the paths' figures add up.
  Paths FindPaths(const std::vector<bool>& subject, std::uint32_t top) {
    const Dominators<Heap>& tree = dominators();
    PathQuery<Heap> query(live_, paths());
    tree.ForEachRetained([&](Node node, std::uint64_t bytes) {
      if (!subject[live_.heap.Read(node).class_id]) return false;
      query.Add(node, bytes);
      return true;
    });
    return query.Finish(top);
  }

  Loaders FindLoaders(std::uint32_t top) {
    live_.supervisor.RequireMemory(EstimateRetainedMemory(live_.marks), "finding loaders' retained sizes");
    const LoaderTable<Heap> table(live_);
    return table.Finish(RetainedBytesBy(table, live_.heap, live_.marks, live_.supervisor), top,
                        [&](Node loader) { return PathTo(loader); });
  }

  Paths FindDirectBuffers(std::uint32_t top) {
    constexpr std::string_view kBuffer = "java.nio.DirectByteBuffer";
    std::optional<PathQuery<Heap>> query;
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      if (live_.classes[id].name != kBuffer || live_.marks.by_class[id].count == 0) continue;
      Pacer pacer(live_.supervisor);
      live_.marks.live.ForEach([&](Node node) {
        pacer.Step();
        const std::uint64_t bytes =
            live_.heap.Read(node).class_id == id ? live_.heap.DirectBufferBytes(node) : 0;
        if (bytes > 0) (query ? *query : query.emplace(live_, paths())).Add(node, bytes);
      });
    }
    Paths buffers = query ? query->Finish(top) : Paths{};
    buffers.class_name = kBuffer;
    return buffers;
  }

  /// Nothing for those that are not live.
  std::vector<std::optional<std::uint64_t>> RetainedBytesOf(const std::vector<Node>& nodes) {
    std::vector<std::optional<std::uint64_t>> retained(nodes.size());
    NodeSet wanted(live_.heap.NodeLimit());
    for (const Node node : nodes) {
      if (node != kNoNode) wanted.Insert(node);
    }
    dominators().ForEachRetained([&](Node node, std::uint64_t bytes) {
      for (std::size_t i = 0; wanted.Contains(node) && i < nodes.size(); ++i) {
        if (nodes[i] == node) retained[i] = bytes;
      }
      return false;
    });
    return retained;
  }

  /// `node` must be live.
  RootPath PathTo(Node node) {
    PathQuery<Heap> query(live_, paths());
    query.Add(node, 0);
    return query.Finish(1).paths.at(0).path;
  }

 private:
  // For the many shapes of a mixed group.
  static constexpr std::uint32_t kShapesCompared = 32;

  Paths Shortest(const std::vector<Node>& nodes) {
    PathQuery<Heap> query(live_, paths());
    for (const Node node : nodes) query.Add(node, 1);
    return query.Finish(kShapesCompared);
  }

  Paths ByEveryReferrer(const std::vector<Node>& nodes) {
    NodeSet wanted(live_.heap.NodeLimit(), live_.heap.SpareNodeBits());
    for (const Node node : nodes) wanted.Insert(node);
    PathQuery<Heap> query(live_, paths());
    Pacer pacer(live_.supervisor);
    std::vector<std::pair<Node, Edge>> found;
    live_.marks.live.ForEach([&](Node from) {
      pacer.Step();
      const auto object = live_.heap.Read(from);
      std::uint32_t position = 0;
      do {
        position = live_.heap.ForEachEdge(object, position, [&](Node to, Edge edge) {
          if (edge.kind <= EdgeKind::kElement && wanted.Contains(to)) found.emplace_back(to, edge);
        });
      } while (position != 0);
      for (const auto& [to, edge] : found) query.AddThrough(from, edge, to);
      found.clear();
    });
    return query.Finish(kShapesCompared);
  }

  const Dominators<Heap>& dominators() {
    if (dominators_) return *dominators_;
    live_.supervisor.RequireMemory(EstimateDominatorsMemory(live_.marks), "finding dominators");
    return dominators_.emplace(live_);
  }

  const ShortestPaths<Heap>& paths() {
    if (paths_) return *paths_;
    live_.supervisor.RequireMemory(EstimatePathsMemory(live_.marks, live_.total.count), "finding paths");
    return paths_.emplace(live_);
  }

  LiveHeap<Heap> live_;
  std::optional<Dominators<Heap>> dominators_;
  std::optional<ShortestPaths<Heap>> paths_;
};

}  // namespace heapcensus
