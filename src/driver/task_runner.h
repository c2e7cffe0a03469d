#pragma once

#include <mutex>
#include <vector>

#include "driver/driver.h"

namespace heapcensus {

/// What answers tasks. The agent knows the JVM's heap through this alone, so its tests need no JVM.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;

  /// On a thread that is attached to the JVM. Takes the turn. `cancellation` must lie below `stopping`.
  /// Throws a Failure.
  virtual Answer Run(const Task& task, const Cancellation& cancellation) = 0;

  /// A report with its header and nothing else. Any thread may ask.
  virtual Report BareReport(Command command, Trigger trigger) const = 0;

  /// One task runs at a time. A caller holds this for longer if its reports must keep their order.
  std::recursive_timed_mutex& turn() { return turn_; }

  /// Cancels the running task and refuses later ones.
  Cancellation& stopping() { return stopping_; }

 private:
  std::recursive_timed_mutex turn_;
  Cancellation stopping_;
};

}  // namespace heapcensus
