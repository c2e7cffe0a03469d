#pragma once

#include <sys/types.h>

#include <optional>

#include "base/clock.h"
#include "system/pipe.h"

namespace heapcensus::hotspot {

/// The forked copy of the JVM's process, with a pipe for its replies. Destroying this kills and reaps it.
class HelperProcess {
 public:
  /// Makes the pipe, so that the pause need not.
  HelperProcess();
  HelperProcess(HelperProcess&&) = delete;
  ~HelperProcess();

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
};

/// A helper that caught signal N exits with this plus N.
inline constexpr int kFaultExitBase = 128;

}  // namespace heapcensus::hotspot
