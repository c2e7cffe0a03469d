#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/live_heap.h"

namespace heapcensus {

/// One object that retains much.
struct ObjectFacts {
  struct Field {
    Link link;
    Type type;
    std::uint64_t retained_bytes = 0;
  };

  Node node;
  Type type;
  std::uint64_t bytes = 0;
  std::uint64_t retained_bytes = 0;
  std::optional<std::uint64_t> entries;
  std::vector<Field> fields;  ///< Those whose objects it alone holds, from 1% of it, largest first.
  Route route;
  std::vector<Identifier> values;
  std::vector<Node> tracked = {};  ///< Among what it retains.
};

struct LargestObjects {
  static constexpr double kLargeShare = 0.01;

  static constexpr double kTinyShare = 0.00001;

  std::vector<ObjectFacts> objects;
  bool lacks_tiny = false;      ///< The list is shorter than asked for, since those were not looked for.
  bool only_large = false;      ///< Those under kLargeShare of the heap were not looked for.
  bool may_lack_large = false;  ///< With that: there were too many to find them all.
};

enum class Thoroughness {
  kAll,           ///< From the dominator tree.
  kNearlyAll,     ///< The same in one search, without the objects under kTinyShare of the heap.
  kLargeAtLeast,  ///< Without that tree, unless a large object would be missed.
  kLargeAtMost,   ///< Without it in any case.
};

/// The `top` objects that retain most, of the classes that `subject` is true for. Without those, of all
/// classes; but then a collection stands for its tables and nodes, and a list for its further links.
LargestObjects FindLargestObjects(LiveHeap& live, const std::optional<std::vector<bool>>& subject,
                                  std::size_t top, Thoroughness thoroughness, bool with_values);

/// For each class, what the largest of its instances retains.
std::vector<std::uint64_t> LargestOfEachClass(LiveHeap& live);

/// The `top` live objects that retain most among those that `counts` accepts, largest first.
std::vector<std::pair<std::uint64_t, Node>> Largest(
    LiveHeap& live, std::size_t top, const std::function<bool(Node node, Node dominator)>& counts);

}  // namespace heapcensus
