#pragma once

#include <functional>

#include "analysis/retainer_tree.h"

namespace heapcensus {

/// Gives the shapes of the paths to some objects, counting each for one byte.
using PathsOfSamples = std::function<Paths(const std::vector<Node>&)>;

/// The points at which over a tenth of the heap accumulates, the weightiest first.
std::vector<Suspect> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                  const PathsOfSamples& paths_of);

}  // namespace heapcensus
