#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "base/clock.h"
#include "system/pipe.h"

namespace heapcensus::helper {

/// The forked copy of the JVM's process, with a pipe for its messages. Destroying this kills and reaps it.
class Process {
 public:
  /// Tells of a fault on the pipe. It runs in a signal handler.
  using FaultReporter = void (*)(int descriptor);

  /// Makes the pipe, so that the pause need not. Beside that, the helper keeps only the descriptors in
  /// `kept`.
  explicit Process(FaultReporter report_fault, std::vector<int> kept = {});
  Process(Process&&) = delete;
  ~Process();

  /// Returns true in the helper, once that is cut off from the JVM's signal handlers and descriptors, and
  /// sure to end: with its parent, at a fault, or soon after `time_left`. Throws a Failure if the fork fails.
  bool Fork(Millis time_left);

  bool started() const { return pid_ > 0; }
  pid_t pid() const { return pid_; }
  /// The helper writes to this end, and the JVM's process reads from the other.
  int write_end() const { return pipe_.write_end.get(); }
  int read_end() const { return pipe_.read_end.get(); }

  /// Kills the helper if it still runs, and returns its wait status unless someone else has reaped it.
  std::optional<int> End();

 private:
  pid_t pid_ = 0;
  Pipe pipe_;
  FaultReporter report_fault_;
  std::vector<int> kept_;  // In ascending order, with the pipe's.
};

/// A helper that caught signal N exits with this plus N.
inline constexpr int kFaultExitBase = 128;

}  // namespace heapcensus::helper
