#pragma once

#include "analysis/paths/path_shapes.h"
#include "analysis/paths/shortest_paths.h"

namespace heapcensus {

/// Sorts some objects by the shapes of their shortest paths. No part of a path is read twice.
template <HeapGraph Heap>
class PathSorter {
 public:
  PathSorter(LiveHeapOf<Heap>& live, const ShortestPaths<Heap>& paths)
      : live_(live),
        paths_(paths),
        shapes_(live),
        place_by_rank_(live.total.count),
        pacer_(live.supervisor) {}

  /// `bytes` is what the object counts for.
  void Add(Node node, std::uint64_t bytes, const std::vector<Node>& tracked = {}) {
    const KeyIndex::Key place = places_[PlaceOf(node)];
    shapes_.Count(place[0], ThreadOf(place), bytes, tracked);
  }

  Routes Finish(std::uint32_t top) const { return shapes_.Finish(top); }

 private:
  using Parent = typename ShortestPaths<Heap>::Parent;

  /// A place is a shape, and the thread that the path starts from.
  std::uint32_t Place(PathShapes::Id shape, Node thread) {
    return places_.Number(
        {shape, static_cast<std::uint32_t>(thread >> 32), static_cast<std::uint32_t>(thread), 0});
  }
  static Node ThreadOf(const KeyIndex::Key& place) { return Node{place[1]} << 32 | place[2]; }

  std::uint32_t PlaceOf(Node target) {
    std::uint32_t place = 0;
    for (Node node = target;;) {
      pacer_.Step();
      std::uint32_t& known = place_by_rank_[paths_.Rank(node)];
      const Parent link = paths_.ParentOf(node);
      if (known == 0 && (link.node == kNoNode || link.kind == EdgeKind::kStack))
        known = Start(node, link) + 1;
      place = known - 1;
      if (known != 0) break;
      climbed_.push_back(node);
      node = link.node;
    }
    while (!climbed_.empty()) {
      const Node node = climbed_.pop_back();
      const Parent link = paths_.ParentOf(node);
      const KeyIndex::Key above = places_[place];
      const Label field = live_.EdgeLabel(link.node, EdgeOf(link, node), node);
      place = Place(shapes_.Step(above[0], field, node, link.kind == EdgeKind::kSoft), ThreadOf(above));
      if (node != target) place_by_rank_[paths_.Rank(node)] = place + 1;  // Most targets lead nowhere.
    }
    return place;
  }

  std::uint32_t Start(Node node, const Parent& link) {
    if (link.kind == EdgeKind::kStack) {
      return Place(
          shapes_.Start({Origin::Kind::kStack}, live_.EdgeLabel(link.node, EdgeOf(link, node), node), node),
          link.node);
    }
    const Origin origin = link.root ? Origin{Origin::Kind::kRoot, *link.root} : Origin{Origin::Kind::kStatic};
    return Place(shapes_.Start(origin, 0, node), origin.is_thread() ? node : kNoNode);
  }

  /// A link keeps the kind of its edge, but not the field.
  Edge EdgeOf(const Parent& link, Node to) const {
    if (link.kind == EdgeKind::kElement || link.kind == EdgeKind::kInternal) return {link.kind};
    const auto parent = live_.heap.Read(link.node);
    std::optional<Edge> found;
    std::uint32_t position = 0;
    do {
      position = live_.heap.ForEachEdge(parent, position, [&](Node target, Edge edge) {
        if (target == to && edge.kind == link.kind && !found) found = edge;
      });
    } while (position != 0 && !found);
    return found.value();
  }

  LiveHeapOf<Heap>& live_;
  const ShortestPaths<Heap>& paths_;
  PathShapes shapes_;
  KeyIndex places_;
  MappedVector<std::uint32_t> place_by_rank_;  // Plus one.
  MappedVector<Node> climbed_;
  Pacer pacer_;
};

}  // namespace heapcensus
