#pragma once

#include "analysis/classes/level_tally.h"
#include "analysis/paths/path_shapes.h"
#include "analysis/paths/shortest_paths.h"

namespace heapcensus {

/// Sorts some objects by the shapes of their shortest paths. No part of a path is read twice.
template <HeapGraph Heap>
class PathQuery {
 public:
  PathQuery(LiveHeap<Heap>& live, const ShortestPaths<Heap>& paths)
      : live_(live),
        paths_(paths),
        shapes_(live.labels),
        place_by_rank_(live.total.count),
        pacer_(live.supervisor) {}

  /// `bytes` is what the object counts for.
  void Add(Node node, std::uint64_t bytes) {
    const KeyIndex::Key place = places_[PlaceOf(node)];
    shapes_.Count(place[0], ThreadOf(place), bytes);
  }

  /// Counts a path that ends in this edge, though it need not be the shortest.
  void AddThrough(Node from, Edge edge, Node to) {
    const KeyIndex::Key place = places_[PlaceOf(from)];
    shapes_.Count(shapes_.Step(place[0], live_.EdgeLabel(from, edge, to), Type(to), false), ThreadOf(place),
                  1);
  }

  Paths Finish(std::uint32_t top) const {
    return shapes_.Finish(top, [&](Node thread) { return live_.heap.ThreadName(thread); });
  }

 private:
  using Link = typename ShortestPaths<Heap>::Link;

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
      const Link link = paths_.LinkTo(node);
      if (known == 0 && (link.parent == kNoNode || link.kind == EdgeKind::kStack))
        known = Start(node, link) + 1;
      place = known - 1;
      if (known != 0) break;
      climbed_.push_back(node);
      node = link.parent;
    }
    while (!climbed_.empty()) {
      const Node node = climbed_.pop_back();
      const Link link = paths_.LinkTo(node);
      const KeyIndex::Key above = places_[place];
      const Label field = live_.EdgeLabel(link.parent, EdgeOf(link, node), node);
      place = Place(shapes_.Step(above[0], field, Type(node), link.kind == EdgeKind::kSoft), ThreadOf(above));
      if (node != target) place_by_rank_[paths_.Rank(node)] = place + 1;  // Most targets lead nowhere.
    }
    return place;
  }

  std::uint32_t Start(Node node, const Link& link) {
    Labels& labels = live_.labels;
    if (link.kind == EdgeKind::kStack) {
      const Label method = labels.Of(live_.heap.FieldName(link.parent, EdgeOf(link, node)));
      return Place(shapes_.Start(labels.Of("stack"), method, Type(node)), link.parent);
    }
    const Label root = labels.Of(link.root ? std::string(NameOf(*link.root)) : "static");
    return Place(shapes_.Start(root, 0, Type(node)), link.root == RootKind::kThread ? node : kNoNode);
  }

  Label Type(Node node) { return live_.TypeLabel(node, live_.heap.Read(node)); }

  /// A link keeps the kind of its edge, but not the field.
  Edge EdgeOf(const Link& link, Node to) const {
    if (link.kind == EdgeKind::kElement || link.kind == EdgeKind::kInternal) return {link.kind};
    const auto parent = live_.heap.Read(link.parent);
    std::optional<Edge> found;
    std::uint32_t position = 0;
    do {
      position = live_.heap.ForEachEdge(parent, position, [&](Node target, Edge edge) {
        if (target == to && edge.kind == link.kind && !found) found = edge;
      });
    } while (position != 0 && !found);
    return found.value();
  }

  LiveHeap<Heap>& live_;
  const ShortestPaths<Heap>& paths_;
  PathShapes shapes_;
  KeyIndex places_;
  MappedVector<std::uint32_t> place_by_rank_;  // Plus one.
  MappedVector<Node> climbed_;
  Pacer pacer_;
};

}  // namespace heapcensus
