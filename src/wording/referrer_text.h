#pragma once

#include <cstdint>
#include <vector>

#include "analysis/classes/level_tally.h"
#include "heapcensus/report.h"

namespace heapcensus {

/// Each level has the `top` classes that hold most, 0 for all.
Referrers ReferrersOf(const ReferrersFound& found, const std::vector<ClassInfo>& classes, std::uint32_t top);

}  // namespace heapcensus
