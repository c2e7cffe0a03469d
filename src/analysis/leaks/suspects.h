#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/dominators/retainer_tree.h"
#include "analysis/paths/route.h"

namespace heapcensus {

/// An object, or a group of like objects, in which memory accumulates.
struct SuspectFacts {
  Type type;
  std::uint64_t count = 0;
  Tally retained;                                       ///< What would go if they all went.
  std::vector<std::pair<std::string, Tally>> contents;  ///< The largest classes among that.
  Route route;
  bool one_way = true;              ///< The route stands for nearly all of their bytes.
  std::vector<Route> other_routes;  ///< Further fields that hold half of them or more.
  std::uint64_t loaders_inside = 0;
  std::uint64_t class_copies = 0;  ///< Of the class whose static field holds them.
  /// The application's own objects that retain most of it; none if the count is 0.
  std::uint64_t element_count = 0;
  std::string element_class;
};

/// What FindSuspects must ask of the heap. The first two count each path for one byte.
struct HeapQuestions {
  /// The paths to these objects.
  std::function<Routes(const std::vector<Node>&)> paths_to;
  /// One path for each field or array element that refers to them: that to its holder, and that step.
  std::function<Routes(const std::vector<Node>&)> by_every_referrer;
  /// What would go with all members of these groups, by class, and how many class loaders are among it.
  std::function<std::pair<std::map<Label, Tally>, std::uint64_t>(const std::vector<RetainerTree::Id>&)>
      retained_together;
};

/// The points at which over a tenth of the heap accumulates, the weightiest first.
std::vector<SuspectFacts> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                       const HeapQuestions& heap);

}  // namespace heapcensus
