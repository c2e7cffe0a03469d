#include "system/budget.h"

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
constexpr std::uint64_t kBudgetWithoutProc = 256 * kMiB;

Millis MaxPause(const Request& request) {
  const bool asked_for_a_walk = request.engine == Engine::kJvmti || request.shallow;
  return request.max_pause.value_or(asked_for_a_walk ? kNoTimeLimit : std::chrono::seconds(5));
}

}  // namespace

Budget::Budget(const Request& request, Container container, const std::atomic<bool>& cancelled)
    : container_(std::move(container)),
      cancelled_(cancelled),
      max_pause_(MaxPause(request)),
      timeout_(request.timeout),
      max_memory_bytes_(request.max_memory_bytes) {
  AssessMemory();
}

void Budget::AssessMemory() {
  headroom_bytes_ = container_.HeadroomBytes();
  std::uint64_t available = max_memory_bytes_.value_or(kBudgetWithoutProc);
  if (headroom_bytes_) {
    reserve_bytes_ = *headroom_bytes_ / 4;
    if (max_memory_bytes_) reserve_bytes_ = std::min(reserve_bytes_ / 2, kLargestForcedReserve);
    reserve_bytes_ = std::max(reserve_bytes_, kLeastReserve);
    available = *headroom_bytes_ - std::min(*headroom_bytes_, reserve_bytes_);
  }
  memory_bytes_ = std::min(max_memory_bytes_.value_or(available), available);
  limited_by_option_ = !headroom_bytes_ || max_memory_bytes_ == memory_bytes_;
}

void Budget::RequirePause(Millis estimate, std::string_view what) const {
  estimate += walk_overhead_;
  if (estimate <= pause_left()) return;
  const std::string spent =
      paused_ > Millis::zero() ? fmt::format(", of which {} is spent", ReadableTime(paused_)) : "";
  throw Failure(kOver,
                "{} would pause the JVM for about {}, and maxpause is {}{}; maxpause:{:.0f}s allows it", what,
                ReadableTime(estimate), ReadableTime(max_pause_), spent,
                std::ceil((estimate + paused_).count() * 1.5 / 1000));
}

void Budget::RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const {
  if (estimate_bytes <= memory_bytes_) return;
  throw Failure(kOver, "{} needs about {}, {}", what, ReadableBytes(estimate_bytes), MemoryLimitText());
}

std::string Budget::MemoryLimitText() const {
  if (limited_by_option_) return fmt::format("and maxmemory is {}; raise it", ReadableBytes(memory_bytes_));
  return fmt::format("and maxmemory is {} because only {} is free; raise the container's memory limit",
                     ReadableBytes(memory_bytes_), ReadableBytes(headroom_bytes_.value_or(0)));
}

void Budget::CheckCancelled() const {
  if (cancelled_) throw Failure(StatusCode::kUnavailable, "the JVM is shutting down");
  if (abandoned_ && abandoned_()) throw Failure(StatusCode::kUnavailable, "the report was cancelled");
}

void Budget::CheckTime() const {
  CheckCancelled();
  if (time_left() <= Millis::zero()) {
    throw Failure(kOver, "the timeout of {} ran out; raise timeout", ReadableTime(timeout_));
  }
}

void Budget::CheckHeadroom() const {
  const std::optional<std::uint64_t> headroom = container_.HeadroomBytes();
  if (headroom && *headroom < reserve_bytes_) {
    throw Failure(kOver,
                  "free memory fell to {}, below the reserve that maxmemory leaves to the JVM; raise the "
                  "container's memory limit",
                  ReadableBytes(*headroom));
  }
}

void Budget::NoteMemory(std::uint64_t used_bytes) {
  peak_bytes_ = std::max(peak_bytes_.value_or(0), used_bytes);
}

void Budget::CheckMemory(std::uint64_t used_bytes) {
  NoteMemory(used_bytes);
  if (used_bytes > memory_bytes_) {
    throw Failure(kOver, "the report's memory reached {}, {}", ReadableBytes(used_bytes), MemoryLimitText());
  }
}

void Budget::CheckPause(Millis so_far, Millis cleanup) const {
  if (so_far + cleanup > pause_left()) {
    throw Failure(kOver, "the walk was stopped after {} to keep within maxpause ({}); raise maxpause",
                  ReadableTime(so_far), ReadableTime(max_pause_));
  }
}

}  // namespace heapcensus
