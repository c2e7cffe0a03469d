#pragma once

#include <functional>
#include <span>

#include "engines/snapshot/fork.h"

namespace heapcensus::snapshot {

/// Keeps the application stopped while `work` runs, on a thread that must make no call into the JVM. The
/// JVM's own thread waits in the walk's first callback meanwhile, and forks whenever `work` has a job. Throws
/// what `work` threw.
void HoldSafepoint(ForkTools& tools, std::span<const jobject> own_locals, Budget& budget,
                   const std::function<void(const JobRunner&)>& work);

/// A helper gets stuck if another thread held one of the JVM's locks at the fork. This learns the lock and
/// calls `attempt` again, a few times.
helper::Outcome RetryWhileStuck(hotspot::JvmLocks& locks, const std::function<helper::Outcome()>& attempt);

}  // namespace heapcensus::snapshot
