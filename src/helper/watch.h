#pragma once

#include "driver/budget.h"
#include "helper/messages.h"
#include "helper/process.h"
#include "steps/findings.h"

namespace heapcensus::helper {

/// All that a helper left behind.
struct Outcome {
  Attempt attempt;
  std::optional<std::vector<ThreadRow>> threads;
  std::optional<SentAccount> account;
  /// Set if it waited for a thread that the fork left behind: the lock's address, or 0 if that is unknown.
  std::optional<std::uintptr_t> stuck_on;
};

/// Collects the helper's messages while the application runs, and ends the helper if it hangs or goes over a
/// budget. Between two looks at the headroom it does nothing that takes long.
Outcome Watch(Process& helper, Budget& budget);

}  // namespace heapcensus::helper
