#include "driver/budget.h"

#include <cmath>

#include "base/failure.h"
#include "base/text.h"

namespace heapcensus {

TimeBudget::TimeBudget(const Request& request, const Cancellation& cancellation)
    : cancellation_(cancellation), timeout_(request.timeout) {
  const bool asked_for_a_walk = request.engine == Engine::kJvmti || request.shallow;
  max_pause_ = request.max_pause.value_or(asked_for_a_walk ? kNoTimeLimit : std::chrono::seconds(5));
}

void TimeBudget::RequirePause(Millis estimate, std::string_view what) const {
  if (estimate <= pause_left()) return;
  const std::string spent =
      paused_ > Millis::zero() ? fmt::format(", of which {} is spent", ReadableTime(paused_)) : "";
  throw Failure(StatusCode::kOverBudget,
                "{} would pause the JVM for about {}, and maxpause is {}{}; maxpause:{:.0f}s allows it", what,
                ReadableTime(estimate), ReadableTime(max_pause_), spent,
                std::ceil((estimate + paused_).count() * 1.5 / 1000));
}

void TimeBudget::CheckCancelled() const {
  if (const char* reason = cancellation_.reason()) throw Failure(StatusCode::kUnavailable, "{}", reason);
}

void TimeBudget::CheckTime() const {
  CheckCancelled();
  if (jvm_stopped_) CheckPause(Since(*jvm_stopped_), Millis::zero());
  if (time_left() <= Millis::zero()) {
    throw Failure(StatusCode::kOverBudget, "the timeout of {} ran out; raise timeout",
                  ReadableTime(timeout_));
  }
}

void TimeBudget::CheckPause(Millis so_far, Millis cleanup) const {
  if (so_far + cleanup > pause_left()) {
    throw Failure(StatusCode::kOverBudget,
                  "the walk was stopped after {} to keep within maxpause ({}); raise maxpause",
                  ReadableTime(so_far), ReadableTime(max_pause_));
  }
}

void Budget::AllowLastStep() {
  constexpr std::chrono::seconds kLastStepTime{2};
  extra_time_ = std::max(extra_time_, elapsed() + kLastStepTime - timeout_);
  SetJvmEnding();
}

void Budget::SetJvmStopped(bool stopped) {
  jvm_stopped_ = stopped ? std::optional(Clock::now()) : std::nullopt;
  jvm_copies_pages_ = !stopped;
  AssessMemory();
}

void Budget::SetJvmEnding() {
  is_last_chance_ = true;
  AssessMemory();
}

std::optional<Throttle> Budget::ThrottleFor(clockid_t clock) const {
  const std::optional<double> quota = container_.CpuQuota();
  return quota && !jvm_stopped_ ? std::optional(Throttle(clock, *quota * kShareOfQuota)) : std::nullopt;
}

}  // namespace heapcensus
