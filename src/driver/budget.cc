#include "driver/budget.h"

#include <algorithm>
#include <cmath>

#include "base/failure.h"
#include "base/text.h"

namespace heapcensus {
namespace {

constexpr StatusCode kOver = StatusCode::kOverBudget;
constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
// Several times what a busy JVM can copy on write between two looks at the headroom.
constexpr std::uint64_t kLeastReserve = 32 * kMiB;
constexpr std::uint64_t kLargestForcedReserve = 256 * kMiB;
// What the helper alone can add between two looks.
constexpr std::uint64_t kStoppedJvmReserve = 12 * kMiB;
// For what no estimate covers, such as the library's own pages and a thread's stack.
constexpr std::uint64_t kLightReserve = 4 * kMiB;
constexpr std::uint64_t kBudgetWithoutProc = 256 * kMiB;
constexpr std::chrono::seconds kLastStepTime{2};
// A little under half, since the JVM's process spends some time watching.
constexpr double kShareOfQuota = 0.45;

Millis MaxPause(const Request& request) {
  const bool asked_for_a_walk = request.engine == Engine::kJvmti || request.shallow;
  return request.max_pause.value_or(asked_for_a_walk ? kNoTimeLimit : std::chrono::seconds(5));
}

std::uint64_t Above(std::uint64_t bytes, std::uint64_t floor) { return bytes - std::min(bytes, floor); }

}  // namespace

Budget::Budget(const Request& request, Container container, const Cancellation& cancellation)
    : container_(std::move(container)),
      cancellation_(cancellation),
      max_pause_(MaxPause(request)),
      timeout_(request.timeout),
      max_memory_bytes_(request.max_memory_bytes) {
  AssessMemory();
}

void Budget::AssessMemory() {
  headroom_bytes_ = container_.HeadroomBytes();
  if (!headroom_bytes_) {
    memory_bytes_ = light_bytes_ = max_memory_bytes_.value_or(kBudgetWithoutProc);
    return;
  }
  reserve_bytes_ = *headroom_bytes_ / 4;
  if (max_memory_bytes_) reserve_bytes_ = std::min(reserve_bytes_ / 2, kLargestForcedReserve);
  reserve_bytes_ = jvm_stopped_ ? (last_step_ || jvm_ending_ ? kLightReserve : kStoppedJvmReserve)
                                : std::max(reserve_bytes_, kLeastReserve);
  // What is held already has left the headroom.
  const auto limit = [&](std::uint64_t available) {
    return std::min(max_memory_bytes_.value_or(available + held_bytes_), available + held_bytes_);
  };
  memory_bytes_ = limit(Above(*headroom_bytes_, reserve_bytes_));
  light_bytes_ = std::max(memory_bytes_, limit(Above(*headroom_bytes_, kLightReserve) / 2));
}

void Budget::AllowLastStep() {
  extra_time_ = std::max(extra_time_, elapsed() + kLastStepTime - timeout_);
  last_step_ = true;
  AssessMemory();
}

void Budget::SetJvmStopped(bool stopped) {
  jvm_stopped_ = stopped ? std::optional(Clock::now()) : std::nullopt;
  AssessMemory();
}

void Budget::SetJvmEnding() {
  jvm_ending_ = true;
  AssessMemory();
}

void Budget::RequirePause(Millis estimate, std::string_view what) const {
  if (estimate <= pause_left()) return;
  const std::string spent =
      paused_ > Millis::zero() ? fmt::format(", of which {} is spent", ReadableTime(paused_)) : "";
  throw Failure(kOver,
                "{} would pause the JVM for about {}, and maxpause is {}{}; maxpause:{:.0f}s allows it", what,
                ReadableTime(estimate), ReadableTime(max_pause_), spent,
                std::ceil((estimate + paused_).count() * 1.5 / 1000));
}

void Budget::RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const {
  if (estimate_bytes <= memory_bytes()) return;
  throw Failure(kOver, "{} needs about {}, {}", what, ReadableBytes(estimate_bytes + held_bytes_),
                LimitText(memory_bytes_, estimate_bytes + held_bytes_));
}

void Budget::RequireLightMemory(std::uint64_t estimate_bytes, std::string_view what) const {
  if (estimate_bytes <= light_bytes()) return;
  throw Failure(kOver, "{} needs about {}, {}", what,
                ReadableBytes(estimate_bytes + held_bytes_ + answer_bytes_),
                LimitText(light_bytes_, estimate_bytes + held_bytes_ + answer_bytes_));
}

std::string Budget::LimitText(std::uint64_t limit_bytes, std::uint64_t wanted_bytes) const {
  if (!headroom_bytes_ || max_memory_bytes_ == limit_bytes) {
    return fmt::format("and maxmemory is {}; raise it", ReadableBytes(limit_bytes));
  }
  // A report takes three quarters of what is free, and leaves the reserve.
  const std::uint64_t enough = wanted_bytes + std::max(wanted_bytes / 3, kLeastReserve);
  return fmt::format("and maxmemory is {} because only {} is free; {}", ReadableBytes(limit_bytes),
                     ReadableBytes(*headroom_bytes_), Remedy(Above(enough, *headroom_bytes_)));
}

// Under MaxRAMPercentage, a higher limit alone would make the heap larger too.
std::string Budget::Remedy(std::uint64_t more_bytes) {
  constexpr std::uint64_t kStep = 16 * kMiB;
  return fmt::format(
      "raise the container's memory limit by {} MiB and keep the heap's size with -Xmx, or make the heap "
      "that much smaller",
      (more_bytes / kStep + 1) * kStep / kMiB);
}

void Budget::CheckCancelled() const {
  if (const char* reason = cancellation_.reason()) throw Failure(StatusCode::kUnavailable, "{}", reason);
}

void Budget::CheckTime() const {
  CheckCancelled();
  if (jvm_stopped_) CheckPause(Since(*jvm_stopped_), Millis::zero());
  if (time_left() <= Millis::zero()) {
    throw Failure(kOver, "the timeout of {} ran out; raise timeout", ReadableTime(timeout_));
  }
}

void Budget::CheckHeadroom() const {
  const std::optional<std::uint64_t> headroom = container_.HeadroomBytes();
  if (headroom && *headroom < reserve_bytes_) {
    throw Failure(kOver, "free memory fell to {}, below the reserve that is left to the JVM; {}",
                  ReadableBytes(*headroom), Remedy(std::max(headroom_bytes_.value_or(0), kLeastReserve)));
  }
}

std::uint64_t Budget::SpareHeadroomBytes() const {
  return Above(container_.HeadroomBytes().value_or(kBudgetWithoutProc), reserve_bytes_);
}

void Budget::Hold(std::uint64_t bytes) {
  held_bytes_ += bytes;
  NoteMemory(0);
}

void Budget::SetAsideForAnswer(std::uint64_t bytes) {
  answer_bytes_ += bytes;
  NoteMemory(answer_bytes_);
}

void Budget::NoteMemory(std::uint64_t used_bytes) {
  peak_bytes_ = std::max(peak_bytes_.value_or(0), used_bytes + held_bytes_);
}

void Budget::CheckMemory(std::uint64_t used_bytes) {
  NoteMemory(used_bytes);
  if (used_bytes <= memory_bytes()) return;
  throw Failure(kOver, "the report's memory reached {}, {}", ReadableBytes(used_bytes + held_bytes_),
                LimitText(memory_bytes_, 2 * (used_bytes + held_bytes_)));
}

void Budget::CheckPause(Millis so_far, Millis cleanup) const {
  if (so_far + cleanup > pause_left()) {
    throw Failure(kOver, "the walk was stopped after {} to keep within maxpause ({}); raise maxpause",
                  ReadableTime(so_far), ReadableTime(max_pause_));
  }
}

std::optional<double> Budget::ProcessorShare() const {
  const std::optional<double> quota = container_.CpuQuota();
  return quota ? std::optional(*quota * (jvm_stopped_ ? 1 : kShareOfQuota)) : std::nullopt;
}

unsigned Budget::Processors() const {
  const double allowed = Container::AllowedProcessors();
  return static_cast<unsigned>(std::clamp(std::ceil(container_.CpuQuota().value_or(allowed)), 1.0, allowed));
}

unsigned Budget::Threads() const {
  const double allowed = Container::AllowedProcessors();
  return static_cast<unsigned>(std::clamp(std::ceil(ProcessorShare().value_or(allowed)), 1.0, allowed));
}

std::optional<Throttle> Budget::ThrottleFor(clockid_t clock) const {
  const std::optional<double> share = ProcessorShare();
  return share && !jvm_stopped_ ? std::optional(Throttle(clock, *share)) : std::nullopt;
}

}  // namespace heapcensus
