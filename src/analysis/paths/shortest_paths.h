#pragma once

#include <cstring>

#include "analysis/live_heap.h"
#include "analysis/traversal/node_queue.h"
#include "base/failure.h"
#include "base/java_names.h"
#include "graph/side_edges.h"

namespace heapcensus {

/// The last step of a shortest path to every live object, in 5 bytes each.
///
/// The classes of the JDK's three loaders count as roots, so that a path starts at a static field. A stack
/// often holds for a moment what a field holds for good, and a compiled method holds its constants. So paths
/// are looked for in four rounds, each for the objects that are still without one: with no stack, from the
/// frames of the application's methods, from those of the JDK's, and over soft and finalizer references.
template <HeapGraph Heap>
class ShortestPaths {
 public:
  /// How a path ends. Without a parent, the object is a root.
  struct Parent {
    Node node = kNoNode;
    EdgeKind kind = EdgeKind::kInternal;
    std::optional<RootKind> root;  ///< Absent too where the root is a class.
  };

  explicit ShortestPaths(const LiveHeapOf<Heap>& live)
      : live_(live),
        ranks_(live.marks.live),
        links_(live.total.count, Pages::kDense),
        reached_(live.heap.NodeLimit(), live.heap.SpareNodeBits()),
        pacer_(live.supervisor) {
    if (live.heap.NodeLimit() > Node{1} << 37 || live.total.count >> 32 != 0) {
      throw Failure(StatusCode::kOverBudget, "paths are limited to 2^32 objects in a heap of 1 TiB");
    }
    for (ClassId id = 0; id < live.classes.size(); ++id) {
      if (live.Stays(id)) Reach(live.ClassObject(id), kClassRoot, kRoot);
    }
    for (const Root& root : live.heap.Roots()) Reach(root.node, static_cast<Node>(root.kind), kRoot);
    do {
      Spread();
    } while (StartNextRound());
    live.supervisor.NotePeakMemory();
  }

  /// Below the number of live objects.
  std::uint32_t Rank(Node node) const { return ranks_[node]; }

  Parent ParentOf(Node node) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, links_[ranks_[node]].data(), sizeof(Packed));
    if ((bits & 7) != kRoot) return {bits >> 3, static_cast<EdgeKind>(bits & 7), std::nullopt};
    if (bits >> 3 == kClassRoot) return {};
    return {kNoNode, EdgeKind::kInternal, static_cast<RootKind>(bits >> 3)};
  }

 private:
  using Packed = std::array<std::uint8_t, 5>;
  static constexpr unsigned kRoot = 7;  // In place of an EdgeKind; the parent is then the RootKind.
  static constexpr Node kClassRoot = 255;

  void Reach(Node node, Node parent, unsigned kind) {
    if (!reached_.Insert(node)) return;
    const std::uint64_t bits = parent << 3 | kind;
    std::memcpy(links_[ranks_[node]].data(), &bits, sizeof(Packed));
    queue_.push_back(node);
  }

  void Spread() {
    for (; !queue_.empty(); queue_.pop_front()) {
      pacer_.Step();
      live_.heap.Prefetch(queue_.soon());
      const Node node = queue_.front();
      const auto object = live_.heap.Read(node);
      ForAllEdges(live_.heap, object, [&](Node to, Edge edge) {
        if (edge.kind != EdgeKind::kStack && edge.kind != EdgeKind::kSoft) {
          Reach(to, node, static_cast<unsigned>(edge.kind));
        } else if (!reached_.Contains(to) && live_.marks.InGraph(to, edge)) {
          later_[RoundOf(node, edge)].push_back({node, to, edge});
        }
      });

      if (const Node type = live_.ClassObject(object.class_id); type != kNoNode) {
        Reach(type, node, static_cast<unsigned>(EdgeKind::kInternal));
      }
    }
  }

  std::size_t RoundOf(Node from, Edge edge) const {
    if (edge.kind == EdgeKind::kSoft) return 2;
    const std::string method = live_.heap.FieldName(from, edge);
    return method.empty() || IsJdkName(method) ? 1 : 0;
  }

  bool StartNextRound() {
    for (MappedVector<SideEdges::Entry>& edges : later_) {
      if (edges.empty()) continue;
      for (const SideEdges::Entry& entry : edges)
        Reach(entry.to, entry.from, static_cast<unsigned>(entry.edge.kind));
      edges.truncate(0);
      return true;
    }
    return false;
  }

  const LiveHeapOf<Heap>& live_;
  NodeRanks ranks_;
  MappedVector<Packed> links_;
  NodeSet reached_;
  Pacer pacer_;
  NodeQueue queue_;
  std::array<MappedVector<SideEdges::Entry>, 3> later_;
};

}  // namespace heapcensus
