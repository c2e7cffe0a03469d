#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "heapcensus/request.h"
#include "system/container.h"

namespace heapcensus {

/// What one report may cost the JVM, and what it has cost so far. Every check throws a Failure whose
/// message names the option that lifts the limit.
class Budget {
 public:
  /// Work stops once `cancelled` is set.
  Budget(const Request& request, Container container, const std::atomic<bool>& cancelled);

  // Before the work: `what` names it in the message.
  void RequirePause(Millis estimate, std::string_view what) const;
  void RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const;

  // During the work.
  void CheckTime() const;
  void CheckCancelled() const;
  /// Fails while the container is still some way from its limit, whoever is using the memory.
  void CheckHeadroom() const;
  /// Also records the peak.
  void CheckMemory(std::uint64_t used_bytes);
  /// `cleanup` is how much longer the pause would last if the work stopped now.
  void CheckPause(Millis so_far, Millis cleanup) const;

  /// Adds to every later estimate: what any walk costs, whatever the heap holds.
  void SetWalkOverhead(Millis overhead) { walk_overhead_ = overhead; }
  /// Work stops too once this returns true. It may be empty.
  void AbandonIf(std::function<bool()> abandoned) { abandoned_ = std::move(abandoned); }
  /// Works out the memory budget again from the present headroom.
  void AssessMemory();

  void SpendPause(Millis pause) { paused_ += pause; }
  void NoteMemory(std::uint64_t used_bytes);

  Millis pause_left() const { return max_pause_ - paused_; }
  Millis time_left() const { return timeout_ - elapsed(); }
  std::uint64_t memory_bytes() const { return memory_bytes_; }
  unsigned processors() const { return container_.Processors(); }

  Millis paused() const { return paused_; }
  Millis elapsed() const { return Since(start_); }
  std::optional<std::uint64_t> peak_bytes() const { return peak_bytes_; }

  /// The end of a sentence about too much memory: the limit, and how to lift it.
  std::string MemoryLimitText() const;

 private:
  Container container_;
  const std::atomic<bool>& cancelled_;
  std::function<bool()> abandoned_;
  Clock::time_point start_ = Clock::now();
  Millis max_pause_;
  Millis timeout_;
  std::optional<std::uint64_t> max_memory_bytes_;
  std::optional<std::uint64_t> headroom_bytes_;
  std::uint64_t reserve_bytes_ = 0;  // Always left to the JVM.
  std::uint64_t memory_bytes_ = 0;
  bool limited_by_option_ = false;
  Millis walk_overhead_{};
  Millis paused_{};
  std::optional<std::uint64_t> peak_bytes_;
};

}  // namespace heapcensus
