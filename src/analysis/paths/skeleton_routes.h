#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/live_heap.h"
#include "analysis/paths/path_shapes.h"
#include "analysis/paths/skeleton.h"

namespace heapcensus {

/// The path to one object, with the objects on it. In a run through a list, some of those are left out.
struct Trail {
  Origin origin;
  Node thread = kNoNode;  ///< For a stack.
  // These three run side by side. For a stack, the first hop's link names the method.
  std::vector<Hop> hops;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

/// `node` must be in the tree.
Trail TrailTo(LiveHeap& live, const Skeleton& tree, Node node);

/// Sorts objects of a Skeleton by the shapes of their paths.
class SkeletonRoutes {
 public:
  SkeletonRoutes(LiveHeap& live, const Skeleton& tree)
      : live_(live), tree_(tree), shapes_(live), spots_(tree.size()) {}

  /// `bytes` is what the object counts for.
  void Add(Node node, std::uint64_t bytes);
  /// Counts a path that goes on from an object of the tree through this edge.
  void AddThrough(Node from, Edge edge, Node to);
  Routes Finish(std::uint32_t top) const;

 private:
  struct Spot {
    PathShapes::Id shape;
    Node thread;
  };

  Spot SpotOf(Skeleton::Index index);
  Spot Describe(const Skeleton::TreeNode& tree_node);

  LiveHeap& live_;
  const Skeleton& tree_;
  PathShapes shapes_;
  std::vector<std::optional<Spot>> spots_;
};

/// The shape that most of these objects' paths have.
Route UsualRoute(LiveHeap& live, const Skeleton& tree, const std::vector<Node>& nodes);

}  // namespace heapcensus
