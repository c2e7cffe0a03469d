#pragma once

#include "driver/budget.h"
#include "heapcensus/report.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// Gives the report its threads, within `share` of the budget. `failing` may be null; otherwise it comes
/// first and is marked. Allocates nothing in the Java heap.
void DumpThreads(Jvm jvm, jthread failing, double share, Budget& budget, Report& report);

}  // namespace heapcensus
