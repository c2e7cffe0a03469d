#pragma once

#include <vector>

#include "analysis/leaks/suspects.h"

namespace heapcensus {

/// Where a RetainerTree comes from. The suspects' sizes are exact with both.
enum class Grouping {
  kByDominators,  ///< Every group's size is exact, for tens of bytes an object.
  kByLandmarks,   ///< Several times as fast, in a few bits an object.
};

struct SuspectLimits {
  RetainerTree::Limits tree;
  SkeletonLimits skeleton;
  double share = 0.1;  ///< A suspect retains more than this part of the heap.
  bool only_tree = false;
};

struct SuspectsFound {
  std::vector<SuspectFacts> suspects;
  RetainerTree tree;
};

}  // namespace heapcensus
