#pragma once

#include <functional>

#include "analysis/dominators/retainer_tree.h"

namespace heapcensus {

/// Both give the shapes of paths to some objects, and count each path for one byte.
struct SamplePaths {
  std::function<Paths(const std::vector<Node>&)> shortest;
  /// One path for each field or array element that refers to them: the shortest to its holder, and that step.
  std::function<Paths(const std::vector<Node>&)> by_every_referrer;
};

/// The points at which over a tenth of the heap accumulates, the weightiest first.
std::vector<Suspect> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                  const SamplePaths& paths_of);

}  // namespace heapcensus
