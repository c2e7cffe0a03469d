#include "driver/memory_budget.h"

#include <algorithm>

#include "base/address.h"
#include "base/failure.h"
#include "base/text.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
// Several times what a busy JVM can copy on write between two looks at the headroom.
constexpr std::uint64_t kLeastReserve = 32 * kMiB;
constexpr std::uint64_t kLargestForcedReserve = 256 * kMiB;
// What the helper alone can add between two looks.
constexpr std::uint64_t kStoppedJvmReserve = 12 * kMiB;
// For what no estimate covers, such as the library's own pages and a thread's stack.
constexpr std::uint64_t kLightReserve = 4 * kMiB;
constexpr std::uint64_t kBudgetWithoutProc = 256 * kMiB;

}  // namespace

void MemoryBudget::AssessMemory() {
  headroom_bytes_ = container_.HeadroomBytes();
  if (!headroom_bytes_) {
    memory_bytes_ = light_bytes_ = max_memory_bytes_.value_or(kBudgetWithoutProc);
    return;
  }
  reserve_bytes_ = *headroom_bytes_ / 4;
  if (max_memory_bytes_) reserve_bytes_ = std::min(reserve_bytes_ / 2, kLargestForcedReserve);
  reserve_bytes_ = !jvm_copies_pages_ ? (is_last_chance_ ? kLightReserve : kStoppedJvmReserve)
                                      : std::max(reserve_bytes_, kLeastReserve);
  // What is held already has left the headroom.
  const auto limit = [&](std::uint64_t available) {
    return std::min(max_memory_bytes_.value_or(available + held_bytes_), available + held_bytes_);
  };
  memory_bytes_ = limit(Minus(*headroom_bytes_, reserve_bytes_));
  light_bytes_ = std::max(memory_bytes_, limit(Minus(*headroom_bytes_, kLightReserve) / 2));
}

void MemoryBudget::RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const {
  if (estimate_bytes <= memory_bytes()) return;
  throw Failure(StatusCode::kOverBudget, "{} needs about {}, {}", what,
                ReadableBytes(estimate_bytes + held_bytes_),
                LimitText(memory_bytes_, estimate_bytes + held_bytes_));
}

void MemoryBudget::RequireLightMemory(std::uint64_t estimate_bytes, std::string_view what) const {
  if (estimate_bytes <= light_bytes()) return;
  throw Failure(StatusCode::kOverBudget, "{} needs about {}, {}", what,
                ReadableBytes(estimate_bytes + held_bytes_ + answer_bytes_),
                LimitText(light_bytes_, estimate_bytes + held_bytes_ + answer_bytes_));
}

std::string MemoryBudget::LimitText(std::uint64_t limit_bytes, std::uint64_t wanted_bytes) const {
  if (!headroom_bytes_ || max_memory_bytes_ == limit_bytes) {
    return fmt::format("and maxmemory is {}; raise it", ReadableBytes(limit_bytes));
  }
  // A report takes three quarters of what is free, and leaves the reserve.
  const std::uint64_t enough = wanted_bytes + std::max(wanted_bytes / 3, kLeastReserve);
  return fmt::format("and maxmemory is {} because only {} is free; {}", ReadableBytes(limit_bytes),
                     ReadableBytes(*headroom_bytes_), Remedy(Minus(enough, *headroom_bytes_)));
}

// Under MaxRAMPercentage, a higher limit alone would make the heap larger too.
std::string MemoryBudget::Remedy(std::uint64_t more_bytes) {
  constexpr std::uint64_t kStep = 16 * kMiB;
  return fmt::format(
      "raise the container's memory limit by {} MiB and keep the heap's size with -Xmx, or make the heap "
      "that much smaller",
      (more_bytes / kStep + 1) * kStep / kMiB);
}

std::optional<std::uint64_t> MemoryBudget::CheckHeadroom(std::uint64_t falling_bytes) const {
  const std::optional<std::uint64_t> headroom = container_.HeadroomBytes();
  if (headroom && *headroom < reserve_bytes_ + (jvm_copies_pages_ ? falling_bytes : 0)) {
    throw Failure(
        StatusCode::kOverBudget, "free memory fell to {}, {} the reserve that is left to the JVM; {}",
        ReadableBytes(*headroom), *headroom < reserve_bytes_ ? "below" : "and was falling fast towards",
        Remedy(std::max(headroom_bytes_.value_or(0), kLeastReserve)));
  }
  return headroom;
}

std::uint64_t MemoryBudget::SpareHeadroomBytes() const {
  return Minus(container_.HeadroomBytes().value_or(kBudgetWithoutProc), reserve_bytes_);
}

void MemoryBudget::Hold(std::uint64_t bytes) {
  held_bytes_ += bytes;
  NoteMemory(0);
}

void MemoryBudget::SetAsideForAnswer(std::uint64_t bytes) {
  answer_bytes_ += bytes;
  NoteMemory(answer_bytes_);
}

void MemoryBudget::NoteMemory(std::uint64_t used_bytes) {
  peak_bytes_ = std::max(peak_bytes_.value_or(0), used_bytes + held_bytes_);
}

void MemoryBudget::CheckMemory(std::uint64_t used_bytes) {
  NoteMemory(used_bytes);
  if (used_bytes <= memory_bytes()) return;
  throw Failure(StatusCode::kOverBudget, "the report's memory reached {}, {}",
                ReadableBytes(used_bytes + held_bytes_),
                LimitText(memory_bytes_, 2 * (used_bytes + held_bytes_)));
}

}  // namespace heapcensus
