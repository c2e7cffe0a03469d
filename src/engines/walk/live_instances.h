#pragma once

#include "driver/budget.h"
#include "jvmti/handles.h"
#include "jvmti/walk.h"

namespace heapcensus {

/// The live instances of `type`, or of its implementations if it is abstract, as the jvmti engine sees them,
/// in a new Object[] that is a local reference.
jobjectArray LiveInstances(Jvm jvm, jclass type, Budget& budget, const WalkGuard& guard);

}  // namespace heapcensus
