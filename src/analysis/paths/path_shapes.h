#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/key_index.h"
#include "analysis/live_heap.h"
#include "analysis/paths/route.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Paths by their classes and fields alone. A step that comes back to a class, as in a list or a tree, leads
/// back to the shape that first reached it.
class PathShapes {
 public:
  using Id = std::uint32_t;

  explicit PathShapes(LiveHeap& live) : live_(live), labels_(live.labels) {}

  /// `local` is the link from a stack, or 0. The first node that has a shape stays its example.
  Id Start(Origin origin, Label local, Node node);
  Id Step(Id from, Label link, Node node, bool soft);

  /// Counts an object with that shape. `thread` is the one whose path it is, or kNoNode.
  void Count(Id shape, Node thread, std::uint64_t bytes, const std::vector<Node>& tracked = {});

  /// The `top` shapes with the most bytes, 0 for all.
  Routes Finish(std::uint32_t top) const;

 private:
  static constexpr Id kNone = ~Id{0};

  struct Shape {
    Node example;
    Id parent;
    Label link;
    Label type;
    Origin origin;
    std::uint8_t depth;
    bool soft;
  };

  struct Held {
    Tally tally;
    std::map<Node, std::uint64_t> bytes_by_thread;
    std::vector<Node> tracked;
  };

  Id Add(const Shape& shape);
  Id Fold(Id from, Label link, Label type, bool soft);
  Route Describe(Id id) const;

  LiveHeap& live_;
  Labels& labels_;
  KeyIndex steps_;
  MappedVector<Id> step_ends_;
  MappedVector<Shape> shapes_;
  std::map<Id, std::vector<Label>> repeats_;
  std::map<Id, Held> held_;
};

}  // namespace heapcensus
