#pragma once

#include <optional>
#include <string>

#include "base/cancellation.h"
#include "base/clock.h"
#include "driver/memory_budget.h"
#include "heapcensus/request.h"
#include "system/container.h"
#include "system/throttle.h"

namespace heapcensus {

/// The pause and the time that one request may take, and has taken so far.
class TimeBudget {
 public:
  TimeBudget(const Request& request, const Cancellation& cancellation);

  /// Before the work: `what` names it in the message.
  void RequirePause(Millis estimate, std::string_view what) const;
  void CheckTime() const;
  void CheckCancelled() const;
  /// `cleanup` is how much longer the pause would last if the work stopped now.
  void CheckPause(Millis so_far, Millis cleanup) const;
  void SpendPause(Millis pause) { paused_ += pause; }

  Millis pause_left() const { return max_pause_ - paused_; }
  Millis time_left() const { return timeout_ + extra_time_ - elapsed(); }
  Millis paused() const { return paused_; }
  Millis elapsed() const { return Since(start_); }
  bool is_jvm_stopped() const { return jvm_stopped_.has_value(); }

 protected:
  const Cancellation& cancellation_;
  Clock::time_point start_ = Clock::now();
  Millis max_pause_;
  Millis timeout_;
  Millis extra_time_{};
  Millis paused_{};
  std::optional<Clock::time_point> jvm_stopped_;
};

/// What one request may cost the JVM: time, memory and processors, each as the JVM's state allows. Every
/// check throws a Failure whose message names the option that lifts the limit.
class Budget : public TimeBudget, public MemoryBudget {
 public:
  Budget(const Request& request, Container container, const Cancellation& cancellation)
      : TimeBudget(request, cancellation), MemoryBudget(request.max_memory_bytes, std::move(container)) {}

  /// For the last and cheapest step: it gets a little time even after the timeout, and nearly all the memory
  /// that a stopped JVM has left.
  void AllowLastStep();
  /// A JVM that is held stopped copies no pages, and needs no processor.
  void SetJvmStopped(bool stopped);
  bool is_jvm_stopped() const { return jvm_stopped_.has_value(); }
  /// The JVM stays stopped until it exits, so the report has more to lose than the application.
  void SetJvmEnding();

  /// How many threads can work at once while the JVM waits.
  unsigned Processors() const { return container_.ThreadsFor(1); }
  /// How many threads the analysis may keep busy.
  unsigned Threads() const { return container_.ThreadsFor(jvm_stopped_ ? 1 : kShareOfQuota); }
  /// Under a CPU quota, this keeps the work that `clock` measures below half of it.
  std::optional<Throttle> ThrottleFor(clockid_t clock) const;

 private:
  // A little under half, since the JVM's process spends some time watching.
  static constexpr double kShareOfQuota = 0.45;
};

// What an answer takes in the JVM's process at its peak, in the costliest format: its structures, a JSON tree
// and the text. The test "AnswersStayWithinTheirEstimates" holds these to measurements.
inline constexpr std::uint64_t kAnswerBytesPerJsonByte = 12;
inline constexpr std::uint64_t kAnswerBytesPerRow = 2560;
inline constexpr std::uint64_t kAnswerBytesPerFrame = 1280;

}  // namespace heapcensus
