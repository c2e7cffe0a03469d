#pragma once

#include "driver/budget.h"
#include "jvmti/handles.h"
#include "jvmti/walk.h"
#include "steps/class_table.h"

namespace heapcensus {

/// `traces`: the collector finds the objects by following references, not by scanning.
Millis EstimateShallowPause(std::uint64_t objects, bool traces);

/// Counts and bytes by class from one IterateThroughHeap, garbage included. `walk_bytes` is what the JVM will
/// take for it.
Findings ShallowCensus(Jvm jvm, const Task& task, std::uint64_t walk_bytes, Budget& budget,
                       const WalkGuard& guard);

}  // namespace heapcensus
