#pragma once

#include "analysis/class_table.h"
#include "jvmti/handles.h"
#include "system/budget.h"

namespace heapcensus {

/// `traces`: the collector finds the objects by following references, not by scanning.
Millis EstimateShallowPause(std::uint64_t objects, bool traces);

/// Counts and bytes by class from one IterateThroughHeap, garbage included. It is the last resort, so it
/// minds the pause budget only.
Findings ShallowCensus(Jvm jvm, const Question& question, Budget& budget);

}  // namespace heapcensus
