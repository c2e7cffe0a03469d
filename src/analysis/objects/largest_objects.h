#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/passes.h"

namespace heapcensus {

/// One object that retains much.
struct ObjectFacts {
  struct Field {
    Link link;
    Type type;
    std::uint64_t retained_bytes = 0;
  };

  Type type;
  std::uint64_t bytes = 0;
  std::uint64_t retained_bytes = 0;
  std::optional<std::uint64_t> entries;
  std::vector<Field> fields;  ///< Those whose objects it alone holds, largest first.
  Route route;
  std::vector<Identifier> values;
  std::vector<Node> tracked = {};  ///< Among what it retains.
};

/// The `top` objects that retain most, of the classes that `subject` is true for. Without those, of all
/// classes; but then a collection stands for its tables and nodes, and a list for its further links.
std::vector<ObjectFacts> FindLargestObjects(Passes& passes, const std::optional<std::vector<bool>>& subject,
                                            std::size_t top, bool with_values);

/// For each class, what the largest of its instances retains.
std::vector<std::uint64_t> LargestOfEachClass(Passes& passes);

/// The `top` live objects that retain most among those that `counts` accepts, largest first.
std::vector<std::pair<std::uint64_t, Node>> Largest(
    Passes& passes, std::size_t top, const std::function<bool(Node node, Node dominator)>& counts);

}  // namespace heapcensus
