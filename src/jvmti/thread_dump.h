#pragma once

#include <vector>

#include "heapcensus/occasion.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// The platform threads at one moment. `failing` may be null; otherwise it comes first and is marked, even
/// if it is a virtual thread. Allocates nothing in the Java heap.
std::vector<ThreadRow> DumpThreads(Jvm jvm, jthread failing);

}  // namespace heapcensus
