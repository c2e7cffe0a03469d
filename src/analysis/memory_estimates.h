// What each pass takes beside the marks, for a heap of any shape.

#pragma once

#include <algorithm>
#include <cstdint>

#include "analysis/leaks/suspect_limits.h"

namespace heapcensus {

inline std::uint64_t EstimateRetainedMemory(const Marks& marks) {
  return marks.shared_count * 4 + marks.shared.ResidentBytes() * 3 + (1 << 20);
}

inline std::uint64_t EstimateReferrersMemory(const Marks& marks) {
  return marks.live.ResidentBytes() * 3 / 2;
}

/// For the bytes that referrers lead to. No object is in more than two levels.
inline std::uint64_t EstimateWeightsMemory(const Marks& marks) { return marks.total.count * 8; }

/// Without the search's own stack, which is as long as the longest list.
inline std::uint64_t EstimateDominatorsMemory(const Marks& marks) {
  return marks.shared_count * 40 + marks.shared.ResidentBytes() * 3 + (1 << 20);
}

inline std::uint64_t EstimatePathsMemory(const Marks& marks) {
  return marks.total.count * 7 + marks.live.ResidentBytes() * 2;
}

inline std::uint64_t EstimateSuspectsMemory(const Marks& marks, Grouping grouping) {
  constexpr std::uint64_t kSearchBytesPerObject = 32;
  const std::uint64_t bitmap = marks.shared.ResidentBytes();
  const std::uint64_t fixed = (3 << 20) + marks.by_class.size() * 128;
  if (grouping == Grouping::kByDominators)
    return fixed + EstimateDominatorsMemory(marks) + marks.total.count * kSearchBytesPerObject;
  return fixed + std::max(marks.live.ResidentBytes() / 2, marks.shared_count + bitmap / 2);
}

}  // namespace heapcensus
