#pragma once

#include <cstddef>
#include <vector>

#include "agent/core/delivery.h"
#include "agent/core/records.h"
#include "agent/core/sample_book.h"
#include "agent/core/trigger_registry.h"
#include "agent/core/worker.h"
#include "driver/task_runner.h"

namespace heapcensus::agent {

inline constexpr const char* kShuttingDown = "the JVM is shutting down";

/// What the agent's requests and triggers share. Nothing in it needs a JVM.
///
/// Locks are taken in this order: the runner's turn, which is held from the start of a report until it is
/// written; the registry's lock on changes; the delivery's. All others are held briefly, and never during a
/// call into the JVM.
struct AgentContext {
  explicit AgentContext(TaskRunner& its_runner) : runner(its_runner) {}

  /// Writes the cache out, oldest first, and returns how many reports it had.
  std::size_t FlushCache() {
    const std::vector<History::Entry> entries = records.TakeCached();
    delivery.Deliver(entries);
    return entries.size();
  }

  /// With the samples, if allocations are tracked and the report has a use for them.
  Task TaskFor(const Request& request, Trigger trigger) const {
    Task task = TaskOf(request, trigger);
    const Command command = request.command;
    if (WantsDiagnosis(task) || command == Command::kPaths || command == Command::kObjects ||
        command == Command::kSites)
      task.tracking = samples.Lend();
    return task;
  }

  TaskRunner& runner;
  /// Cancelled when the JVM is about to end. Only its last reports, at exit and out of memory, go on.
  Cancellation routine{&runner.stopping()};
  TriggerRegistry triggers;
  Records records;
  SampleBook samples;
  Delivery delivery;
  Worker worker{routine};
};

}  // namespace heapcensus::agent
