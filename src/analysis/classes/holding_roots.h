#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/paths/route.h"
#include "graph/side_edges.h"

namespace heapcensus {

struct HoldingRoot {
  Origin origin;
  std::string thread;  ///< For a stack; empty for all the threads that are not named.
  std::uint64_t count = 0;
};

/// Counts the distinct objects that each kind of root, and each thread's stack, holds among `held`. Most
/// first.
std::vector<HoldingRoot> RootsHolding(std::span<const Root> roots, const SideEdges& stacks,
                                      const std::function<bool(Node)>& is_live,
                                      const std::function<bool(Node)>& held,
                                      const std::function<std::string(Node)>& thread_name);

}  // namespace heapcensus
