#pragma once

#include <optional>
#include <string>

#include "system/container.h"
#include "system/proc_file.h"

namespace heapcensus {

/// The memory that one request may take, and has taken so far.
///
/// It has two limits. Heavy work, which is a fork or a walk, leaves a wide reserve, because its use can
/// grow faster than it is watched. Light work, such as a thread dump or formatting, knows its size
/// beforehand, so it may come closer to the container's limit.
class MemoryBudget {
 public:
  MemoryBudget(std::optional<std::uint64_t> most_bytes, Container container)
      : container_(std::move(container)), max_memory_bytes_(most_bytes) {
    AssessMemory();
  }

  // Before the work: `what` names it in the message.
  void RequireMemory(std::uint64_t estimate_bytes, std::string_view what) const;
  void RequireLightMemory(std::uint64_t estimate_bytes, std::string_view what) const;
  /// Fails while the container is still some way from its limit, whoever is using the memory.
  /// `falling_bytes` more are taken for gone. Returns what is free, if that is known.
  std::optional<std::uint64_t> CheckHeadroom(std::uint64_t falling_bytes = 0) const;
  /// Also records the peak.
  void CheckMemory(std::uint64_t used_bytes);

  /// Works out the limits again from the present headroom.
  void AssessMemory();
  /// Counts memory in this process that stays until the report is written. Later figures add to it.
  void Hold(std::uint64_t bytes);
  /// Counts memory that the answer will take once the heavy work is over.
  void SetAsideForAnswer(std::uint64_t bytes);
  void NoteMemory(std::uint64_t used_bytes);

  /// What is left for heavy work, and for light work.
  std::uint64_t memory_bytes() const { return memory_bytes_ - std::min(memory_bytes_, held_bytes_); }
  std::uint64_t light_bytes() const {
    return light_bytes_ - std::min(light_bytes_, held_bytes_ + answer_bytes_);
  }
  /// What an answer may take, with the parts that are set aside for it.
  std::uint64_t answer_room_bytes() const { return light_bytes() + answer_bytes_; }
  /// How far the headroom is above the reserve at this moment.
  std::uint64_t SpareHeadroomBytes() const;
  std::optional<std::uint64_t> peak_bytes() const { return peak_bytes_; }
  /// The end of a sentence about too much light work: the limit, and how to lift it.
  std::string LightLimitText() const { return LimitText(light_bytes_, 4 * light_bytes_); }

 protected:
  Container container_;
  bool jvm_copies_pages_ = true;
  bool is_last_chance_ = false;

 private:
  std::string LimitText(std::uint64_t limit_bytes, std::uint64_t wanted_bytes) const;
  static std::string Remedy(std::uint64_t more_bytes);

  std::optional<std::uint64_t> max_memory_bytes_;
  std::optional<std::uint64_t> headroom_bytes_;
  std::uint64_t reserve_bytes_ = 0;  // Heavy work always leaves this to the JVM.
  std::uint64_t memory_bytes_ = 0;
  std::uint64_t light_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t answer_bytes_ = 0;
  std::optional<std::uint64_t> peak_bytes_;
};

/// Measures work that is done inside this process, by how far resident memory grows.
class MemoryGauge {
 public:
  explicit MemoryGauge(MemoryBudget& budget) : budget_(budget), before_(ResidentBytes()) {}

  std::uint64_t UsedBytes() const {
    const std::uint64_t now = ResidentBytes().value_or(0);
    return now - std::min(now, before_.value_or(now));
  }
  void Note() {
    if (before_) budget_.NoteMemory(UsedBytes());
  }
  void Check() {
    if (before_) budget_.CheckMemory(UsedBytes());
    budget_.CheckHeadroom();
  }

 private:
  MemoryBudget& budget_;
  std::optional<std::uint64_t> before_;
};

}  // namespace heapcensus
