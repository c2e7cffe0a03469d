#pragma once

#include "analysis/live_heap.h"
#include "hprof/writer/dump_sink.h"

namespace heapcensus::hprof {

/// How much of the objects' contents a dump has.
enum class Contents {
  kNone,    ///< All primitives are zero but the names of threads and loaders, and the counts of collections.
  kMasked,  ///< Arrays with credentials have other contents. Those that were equal still are.
  kAll,
};

/// Writes the live objects, with the threads, their frames and the roots. Returns how many arrays were too
/// long for the format, and are cut.
std::uint64_t WriteDump(LiveHeap& live, Contents contents, DumpSink& sink);

}  // namespace heapcensus::hprof
