#pragma once

#include "analysis/passes.h"
#include "hprof/dump_sink.h"

namespace heapcensus::hprof {

/// Writes the live objects, with the threads, their frames and the roots. Without `values`, all primitives
/// are zero but the names of threads and loaders, and the counts of the JDK's collections.
void WriteDump(Passes& passes, bool values, DumpSink& sink);

}  // namespace heapcensus::hprof
