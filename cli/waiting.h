#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/descriptor.h"
#include "cli/jvm_process.h"
#include "cli/status_line.h"

namespace heapcensus::cli {

/// Waiting for a JVM. While one lives, Ctrl-C and TERM become a Failure, so that the command cleans up, and
/// a terminal on standard error shows what is going on.
class Waiting {
 public:
  /// It gives up a little after `timeout`, which leaves the agent time to give its own answer. `jvm` may be
  /// null.
  Waiting(std::string what, const JvmProcess* jvm, Millis timeout);
  Waiting(Waiting&&) = delete;
  ~Waiting();

  /// Waits a moment; true if `descriptor` can be read. -1 only waits. Throws once the time is up, or the JVM
  /// has ended.
  bool Tick(int descriptor);
  std::string ReadToEnd(const Descriptor& socket);

  /// Where /proc shows a reason.
  void ThrowIfJvmCannotAnswer() const;

  /// The same once the JVM has hung up, which a dying one does shortly before it is gone.
  void ExplainHangUp();
  /// False if the other side has gone.
  bool Send(const Descriptor& socket, std::string_view bytes, Descriptor passed = {});

 private:
  [[noreturn]] void GiveUp() const;

  std::string what_;
  StatusLine line_;
  const JvmProcess* jvm_;
  Millis timeout_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace heapcensus::cli
