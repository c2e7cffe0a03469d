#pragma once

#include "analysis/outcome.h"
#include "hotspot/helper_process.h"
#include "system/budget.h"

namespace heapcensus::hotspot {

struct WatchResult {
  Outcome outcome;
  bool hung = false;
};

/// Collects the helper's replies while the application runs, and ends the helper if it hangs or goes over
/// a budget. `own_bytes` is what the report takes in this process.
WatchResult WatchHelper(HelperProcess& helper, Budget& budget, std::uint64_t own_bytes);

}  // namespace heapcensus::hotspot
