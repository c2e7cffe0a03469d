// What the helper can be asked to do. The arguments must outlive the job.

#pragma once

#include <cstddef>
#include <span>

#include "engines/snapshot/job.h"
#include "jvmti/thread_stacks.h"
#include "steps/task.h"

namespace heapcensus::snapshot {

/// Answers the task from the live objects. `subjects` are global or weak JNI references.
Job AnalysisJob(const Task& task, std::span<void* const> subjects, Budget& budget);

/// Counts every object by its class, garbage included. Unless it `is_guided` by the live objects, it needs no
/// roots and next to no memory.
Job ScanJob(const Task& task, bool is_guided, Budget& budget);

/// Names the threads and their frames, down to `depth`, for when the JVM cannot be asked.
Job ThreadsJob(const ThreadStacks& stacks, std::size_t depth);

/// Only accounts for the process.
Job AccountJob(const native::Outline& outline);

}  // namespace heapcensus::snapshot
