// What the helper can be asked to do. The arguments must outlive the job.

#pragma once

#include <cstddef>
#include <span>

#include "engines/snapshot/job.h"
#include "findings/query.h"
#include "jvmti/thread_stacks.h"

namespace heapcensus::snapshot {

/// Answers the query from the live objects. `subjects` are global or weak JNI references. With
/// `tell_of_unbuilt`, a note says if objects were optimised away.
Job AnalysisJob(const Query& query, std::span<const jobject> subjects, bool tell_of_unbuilt, Budget& budget);

/// Counts every object by its class, garbage included. It needs no roots, and next to no memory.
Job ScanJob(const Query& query, Budget& budget);

/// Names the threads and their frames, down to `depth`, for when the JVM cannot be asked.
Job ThreadsJob(const ThreadStacks& stacks, std::size_t depth);

}  // namespace heapcensus::snapshot
