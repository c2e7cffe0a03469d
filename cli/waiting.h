#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/descriptor.h"

namespace heapcensus::cli {

/// Waiting for a JVM. While one lives, Ctrl-C and TERM become a Failure, so that the command cleans up, and
/// a terminal on standard error shows what is going on.
class Waiting {
 public:
  explicit Waiting(std::string what);
  Waiting(Waiting&&) = delete;
  ~Waiting();

  /// Waits a moment; true if `descriptor` can be read. -1 only waits.
  bool Tick(int descriptor);
  /// Nothing if `limit` passes first.
  std::optional<std::string> ReadToEnd(const Descriptor& socket, Millis limit);
  /// False if the other side has gone.
  bool Send(const Descriptor& socket, std::string_view bytes);

 private:
  std::string what_;
  Clock::time_point start_ = Clock::now();
  bool shown_ = false;
};

}  // namespace heapcensus::cli
