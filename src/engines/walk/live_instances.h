#pragma once

#include "driver/budget.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// The live instances of exactly `type`, as the jvmti engine sees them, in a new Object[] that is a local
/// reference.
jobjectArray LiveInstances(Jvm jvm, jclass type, Budget& budget);

}  // namespace heapcensus
