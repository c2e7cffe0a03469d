#pragma once

#include <jvmti.h>

#include "hotspot/library_image.h"

namespace heapcensus::hotspot {

/// In the helper, inside a callback of FollowReferences with JVMTI_HEAP_FILTER_UNTAGGED: clears that filter,
/// so that the rest of the walk reports everything. The JVM keeps the filter beside the address of
/// `callbacks`. Throws a Failure unless there is exactly one such place.
void LiftWalkFilter(const LibraryImage& library, const jvmtiHeapCallbacks& callbacks);

}  // namespace heapcensus::hotspot
