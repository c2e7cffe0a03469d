#pragma once

#include <functional>
#include <map>
#include <set>

#include "analysis/key_index.h"
#include "analysis/labels.h"
#include "analysis/tally.h"
#include "graph/heap_graph.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// Paths by their classes and fields alone. A step that comes back to a class, as in a list or a tree,
/// leads back to the shape that first reached it.
class PathShapes {
 public:
  using Id = std::uint32_t;

  explicit PathShapes(Labels& labels) : labels_(labels) {}

  /// `root` is as in a RootPath.
  Id Start(Label root, Label method, Label type);
  Id Step(Id from, Label field, Label type, bool soft);

  /// Counts an object with that shape. `thread` is the one whose path it is, or kNoNode.
  void Count(Id shape, Node thread, std::uint64_t bytes);
  /// The `top` shapes with the most bytes, 0 for all.
  Paths Finish(std::uint32_t top, const std::function<std::string(Node)>& thread_name) const;

 private:
  static constexpr Id kNone = ~Id{0};

  struct Shape {
    Id parent;
    Label field;  // For a root: its kind.
    Label type;
    Label method;
    std::uint8_t depth;
    bool soft;
  };
  struct Held {
    Tally tally;
    std::map<Node, std::uint64_t> bytes_by_thread;
  };

  Id Add(const Shape& shape);
  Id Fold(Id from, Label field, Label type, bool soft);
  RootPath Describe(Id id) const;

  Labels& labels_;
  KeyIndex steps_;
  MappedVector<Id> step_ends_;
  MappedVector<Shape> shapes_;
  std::map<Id, std::vector<Label>> repeats_;
  std::map<Id, Held> held_;
};

/// How many threads a RootPath names.
inline constexpr std::size_t kThreadsNamed = 3;

}  // namespace heapcensus
