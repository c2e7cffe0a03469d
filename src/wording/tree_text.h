#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "analysis/dominators/retainer_tree.h"
#include "analysis/live_heap.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The whole tree, without the parts under a thousandth of the heap. If it `folds`, the tables and nodes of
/// collections are left out too.
Retainer RetainersOf(const RetainerTree& tree, const LiveHeap& live, bool folds);

/// The same below the instances of some classes, which stand together at the top under `name`.
Retainer RetainersBelow(const RetainerTree& tree, const LiveHeap& live,
                        const std::set<std::string>& class_names, const std::string& name, bool folds);

/// Leaves `depth` levels below the top, and in each the `top` largest children, or all for 0.
void Prune(Retainer& node, std::uint32_t depth, std::uint32_t top);

}  // namespace heapcensus
