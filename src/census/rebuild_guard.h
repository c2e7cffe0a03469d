#pragma once

#include "census/frame_search.h"
#include "jvmti/walk.h"

namespace heapcensus {

/// From JDK 16 the JVM rebuilds optimised-away objects before a walk of the jvmti engine. That can do harm in
/// two ways, and this guard throws a Failure unless it can tell that neither is near:
///
/// - The objects may fill the heap, which sets off the JVM's flags for that. It acts on those once only, so
///   this does not matter if it `has_run_out` already.
/// - The JVM hangs for good if they need a collection while a stopped thread is in a JNI critical section.
///
/// `small_array` gives any primitive array, or null if the heap has had no room for one.
WalkGuard GuardAgainstRebuilding(Jvm jvm, const Abilities& abilities, FrameSearch& search,
                                 const std::function<jarray()>& small_array, bool has_run_out,
                                 Budget& budget);

}  // namespace heapcensus
