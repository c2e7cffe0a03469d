#pragma once

#include <cstdint>

#include "hotspot/frames.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

/// JVMTI reports a compiled frame's variables, so it misses what only an optimised-away object refers to.
/// This adds every object that a frame's oop map shows and `roots` lacks. `heap` was made from `roots`.
///
/// Returns how many stacks could not be read to their ends. For the helper only.
std::uint64_t AddFrameRoots(const JavaThreads& threads, const Frames& frames, const HeapReader& heap,
                            MappedVector<ReportedRoot>& roots);

}  // namespace heapcensus::hotspot
