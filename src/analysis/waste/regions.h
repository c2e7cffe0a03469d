#pragma once

#include "analysis/leaks/holders.h"
#include "base/address.h"

namespace heapcensus {

/// What the live objects that have regions to themselves leave unused in them.
struct RegionLoss {
  std::uint64_t region_bytes = 0;
  std::vector<Range> tails;
  std::uint64_t bytes = 0;
  // The rest is found if it matters: if it is a tenth of what those and all other live objects take.
  std::optional<Holder> holder;
  Node usual = kNoNode;
  std::optional<std::uint64_t> better_region_bytes;
};

/// Nothing if the heap has no regions.
std::optional<RegionLoss> FindRegionLoss(LiveHeap& live);

}  // namespace heapcensus
