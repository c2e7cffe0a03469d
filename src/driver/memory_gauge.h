#pragma once

#include <algorithm>

#include "driver/budget.h"
#include "system/proc_file.h"

namespace heapcensus {

/// Measures work that is done inside this process, by how far resident memory grows.
class MemoryGauge {
 public:
  explicit MemoryGauge(Budget& budget) : budget_(budget), before_(ResidentBytes()) {}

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
  Budget& budget_;
  std::optional<std::uint64_t> before_;
};

}  // namespace heapcensus
