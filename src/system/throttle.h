#pragma once

#include <algorithm>
#include <ctime>
#include <thread>

#include "base/clock.h"

namespace heapcensus {

/// The processor time that a thread or a process has used; zero if its clock cannot be read.
inline Millis ProcessorTime(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return {};
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// Keeps a thread or a process to a share of the processors, by sleeping. Time spent idle earns no credit.
class Throttle {
 public:
  /// `processors` may be a fraction.
  Throttle(clockid_t clock, double processors)
      : clock_(clock), processors_(processors), used_(ProcessorTime(clock)) {}

  /// Makes up for all the time on the clock, and not only for what comes from now on.
  void CountFromZero() { used_ = {}; }

  /// When the caller may go on. Call it every few milliseconds, from one thread at a time.
  Clock::time_point NextStart() {
    const Millis used = ProcessorTime(clock_);
    const auto owed = std::chrono::duration_cast<Clock::duration>((used - used_) / processors_);
    used_ = used;
    due_ = std::max(due_ + owed, Clock::now());
    return due_;
  }

 private:
  clockid_t clock_;
  double processors_;
  Millis used_;
  Clock::time_point due_ = Clock::now();
};

}  // namespace heapcensus
