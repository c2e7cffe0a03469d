#pragma once

#include <functional>
#include <vector>

#include "analysis/paths/search_rules.h"
#include "analysis/paths/skeleton.h"
#include "analysis/tally.h"
#include "graph/node_set.h"

namespace heapcensus {

struct Retained {
  std::vector<Tally> by_class;
  std::vector<Node> tracked;
};

/// The passes over a whole heap, for code that is not compiled for each kind of heap.
class Searches {
 public:
  virtual ~Searches() = default;

  /// Paths to those of these live objects that the rules leave reachable.
  virtual Skeleton PathsTo(const std::vector<Node>& targets, const SearchRules& rules = {}) = 0;
  /// The live instances of the classes that `wanted` is true for, in no order and one call at a time.
  virtual void ForEachInstance(const std::function<bool(ClassId)>& wanted,
                               const std::function<void(Node)>& visit) = 0;
  /// What would go if all of `members` went.
  virtual Retained RetainedTogether(NodeSet members) = 0;
};

}  // namespace heapcensus
