#pragma once

#include "agent/armory.h"
#include "base/clock.h"
#include "jvmti/frame_locals.h"

namespace heapcensus::agent {

/// Why a trigger fired, and what its report is to show for that.
struct Occasion {
  Trigger trigger = Trigger::kSignal;
  std::string cause = {};
  jthread failing = nullptr;  ///< Adds a thread dump that marks it.
  bool only_threads = false;
  bool ends_jvm = false;
  std::uint64_t used_bytes = 0;  ///< What a threshold saw.
  std::optional<Call> call = {};
  const FrameLocals* locals = nullptr;
  std::shared_ptr<const Baseline> since = {};  ///< To compare with, in place of the request's report before.
  std::optional<std::chrono::milliseconds> timeout = {};  ///< Where less than the request's is allowed.
};

/// On the worker: runs an armed request, and caches or writes its report. Failures go to standard error.
/// Returns what a later report can be compared with, if there is anything.
std::shared_ptr<const Baseline> Fire(Jvm jvm, Arming& arming, const Occasion& occasion);

/// How long an application's thread waits for its report, which may have another before it.
Millis LongestHold(const Request& request);

}  // namespace heapcensus::agent
