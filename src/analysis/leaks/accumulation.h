#pragma once

#include "analysis/dominators/retainer_tree.h"

namespace heapcensus {

struct AccumulationPoint {
  std::vector<RetainerTree::Id> groups;
  std::uint64_t weight = 0;  ///< What they retain, less the points below them.
};

/// Goes down the tree from every group with over `share` of the heap, for as long as the memory stays
/// together. Each point has one group, and comes after the points below it.
std::vector<AccumulationPoint> FindAccumulationPoints(const RetainerTree& tree, const Labels& labels,
                                                      double share);

}  // namespace heapcensus
