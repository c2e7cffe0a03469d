#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/paths/path_shapes.h"
#include "analysis/paths/skeleton.h"
#include "analysis/traversal/live_heap.h"

namespace heapcensus {

/// Sorts objects of a Skeleton by the shapes of their paths.
template <HeapGraph Heap>
class SkeletonRoutes {
 public:
  SkeletonRoutes(LiveHeap<Heap>& live, const Skeleton& tree)
      : live_(live), tree_(tree), shapes_(live.labels), places_(tree.size()) {}

  /// `bytes` is what the object counts for.
  void Add(Node node, std::uint64_t bytes) {
    const Place place = PlaceOf(tree_.Find(node));
    shapes_.Count(place.shape, place.thread, bytes);
  }

  /// Counts a path that goes on from an object of the tree through this edge.
  void AddThrough(Node from, Edge edge, Node to) {
    const Place place = PlaceOf(tree_.Find(from));
    shapes_.Count(shapes_.Step(place.shape, live_.EdgeLabel(from, edge, to), live_.TypeLabel(to), false),
                  place.thread, 1);
  }

  Routes Finish(std::uint32_t top) const {
    return shapes_.Finish(top, [&](Node thread) { return live_.heap.ThreadName(thread); });
  }

 private:
  using Role = Skeleton::Role;

  struct Place {
    PathShapes::Id shape;
    Node thread;
  };

  Place PlaceOf(Skeleton::Index index) {
    std::optional<Place>& known = places_.at(index);
    if (!known) known = Describe(tree_[index]);
    return *known;
  }

  Place Describe(const Skeleton::Joint& joint) {
    const Label type = live_.TypeLabel(joint.node);
    if (joint.role == Role::kClassRoot) return {shapes_.Start({Origin::Kind::kStatic}, 0, type), kNoNode};
    if (joint.role == Role::kRoot) {
      const Origin origin{Origin::Kind::kRoot, static_cast<RootKind>(joint.field)};
      return {shapes_.Start(origin, 0, type), origin.is_thread() ? joint.node : kNoNode};
    }
    const Node parent = tree_[joint.parent].node;
    const Label link = joint.role != Role::kChild ? live_.labels.links.Of({LinkKind::kFurther})
                                                  : live_.EdgeLabel(parent, joint.edge(), joint.node);
    if (tree_[joint.parent].role == Role::kStackOwner)
      return {shapes_.Start({Origin::Kind::kStack}, link, type), parent};
    const Place above = PlaceOf(joint.parent);
    return {shapes_.Step(above.shape, link, type, live_.marks.only_soft.Contains(joint.node)), above.thread};
  }

  LiveHeap<Heap>& live_;
  const Skeleton& tree_;
  PathShapes shapes_;
  std::vector<std::optional<Place>> places_;
};

}  // namespace heapcensus
