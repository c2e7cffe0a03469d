#pragma once

#include "analysis/class_table.h"
#include "analysis/outcome.h"
#include "hotspot/survey.h"
#include "jvmti/jvm_facts.h"
#include "system/budget.h"

namespace heapcensus::hotspot {

/// The snapshot engine: pauses the JVM for a fork, and has the copy analysed while the application runs.
/// Does not fork unless the estimated pause and memory fit the budget.
Outcome SnapshotCensus(Jvm jvm, const SnapshotPlan& plan, const Question& question, HeapUsage heap,
                       Budget& budget);

}  // namespace heapcensus::hotspot
