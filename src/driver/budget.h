#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/cancellation.h"
#include "base/clock.h"
#include "heapcensus/request.h"
#include "system/container.h"
#include "system/throttle.h"

namespace heapcensus {

/// What one request may cost the JVM, and what it has cost so far. Every check throws a Failure whose
/// message names the option that lifts the limit.
///
/// Memory has two limits. Heavy work, which is a fork or a walk, leaves a wide reserve, because its use can
/// grow faster than it is watched. Light work, such as a thread dump or formatting, knows its size
/// beforehand, so it may come closer to the container's limit.
class Budget {
 public:
  Budget(const Request& request, Container container, const Cancellation& cancellation);

  // Before the work: `what` names it in the message.
  void RequirePause(Millis estimate, std::string_view what) const;
  void RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const;
  void RequireLightMemory(std::uint64_t estimate_bytes, std::string_view what) const;

  // During the work.
  void CheckTime() const;
  void CheckCancelled() const;
  /// Fails while the container is still some way from its limit, whoever is using the memory.
  void CheckHeadroom() const;
  /// Also records the peak.
  void CheckMemory(std::uint64_t used_bytes);
  /// `cleanup` is how much longer the pause would last if the work stopped now.
  void CheckPause(Millis so_far, Millis cleanup) const;

  /// Works out the limits on memory again from the present headroom.
  void AssessMemory();
  /// For the last and cheapest step: it gets a little time even after the timeout, and nearly all the memory
  /// that a stopped JVM has left.
  void AllowLastStep();
  /// A JVM that is held stopped copies no pages, and needs no processor.
  void SetJvmStopped(bool stopped);

  /// The JVM stays stopped until it exits, so the report has more to lose than the application.
  void SetJvmEnding();

  /// The gate waits until the JVM can rebuild optimised-away objects without harm, or throws. A walk that has
  /// them rebuilt passes it as the very last thing before it starts.
  void SetRebuildingGate(std::function<void()> gate) { rebuilding_gate_ = std::move(gate); }
  void PassRebuildingGate() const {
    if (rebuilding_gate_) rebuilding_gate_();
  }

  void SpendPause(Millis pause) { paused_ += pause; }
  /// Counts memory in this process that stays until the report is written. Later figures add to it.
  void Hold(std::uint64_t bytes);
  /// Counts memory that the answer will take once the heavy work is over.
  void SetAsideForAnswer(std::uint64_t bytes);

  void NoteMemory(std::uint64_t used_bytes);

  Millis pause_left() const { return max_pause_ - paused_; }
  Millis time_left() const { return timeout_ + extra_time_ - elapsed(); }
  /// What is left for heavy work, and for light work.
  std::uint64_t memory_bytes() const { return memory_bytes_ - std::min(memory_bytes_, held_bytes_); }
  std::uint64_t light_bytes() const {
    return light_bytes_ - std::min(light_bytes_, held_bytes_ + answer_bytes_);
  }
  /// What an answer may take, with the parts that are set aside for it.
  std::uint64_t answer_room_bytes() const { return light_bytes() + answer_bytes_; }

  /// How far the headroom is above the reserve at this moment.
  std::uint64_t SpareHeadroomBytes() const;

  bool is_jvm_stopped() const { return jvm_stopped_.has_value(); }
  /// How many threads can work at once while the JVM waits.
  unsigned Processors() const;
  /// How many threads the analysis may keep busy.
  unsigned Threads() const;
  /// Under a CPU quota, this keeps the work that `clock` measures below half of it.
  std::optional<Throttle> ThrottleFor(clockid_t clock) const;

  Millis paused() const { return paused_; }
  Millis elapsed() const { return Since(start_); }
  std::optional<std::uint64_t> peak_bytes() const { return peak_bytes_; }

  /// The end of a sentence about too much light work: the limit, and how to lift it.
  std::string LightLimitText() const { return LimitText(light_bytes_, 4 * light_bytes_); }

 private:
  std::string LimitText(std::uint64_t limit_bytes, std::uint64_t wanted_bytes) const;
  static std::string Remedy(std::uint64_t more_bytes);
  std::optional<double> ProcessorShare() const;

  Container container_;
  const Cancellation& cancellation_;
  Clock::time_point start_ = Clock::now();
  Millis max_pause_;
  Millis timeout_;
  Millis extra_time_{};
  std::optional<Clock::time_point> jvm_stopped_;
  bool last_step_ = false;
  bool jvm_ending_ = false;
  std::optional<std::uint64_t> max_memory_bytes_;
  std::optional<std::uint64_t> headroom_bytes_;
  std::uint64_t reserve_bytes_ = 0;  // Heavy work always leaves this to the JVM.
  std::uint64_t memory_bytes_ = 0;
  std::uint64_t light_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t answer_bytes_ = 0;
  Millis paused_{};
  std::optional<std::uint64_t> peak_bytes_;
  std::function<void()> rebuilding_gate_;
};

// What an answer takes in the JVM's process at its peak, in the costliest format: its structures, a JSON tree
// and the text. The test "AnswersStayWithinTheirEstimates" holds these to measurements.
inline constexpr std::uint64_t kAnswerBytesPerJsonByte = 12;
inline constexpr std::uint64_t kAnswerBytesPerRow = 2560;
inline constexpr std::uint64_t kAnswerBytesPerFrame = 1280;

}  // namespace heapcensus
