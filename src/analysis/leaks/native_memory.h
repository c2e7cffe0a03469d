#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/leaks/suspects.h"

namespace heapcensus {

/// Objects that stand for memory outside the heap.
enum class NativeKind { kDirectBuffer, kInflater, kDeflater, kMappedFile, kThread };

struct NativeFacts {
  NativeKind kind = NativeKind::kDirectBuffer;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  ///< Exact for buffers and mapped files, and a usual figure for the rest.
  std::optional<SuspectFacts> suspect;  ///< Where they matter as much as a suspect in the heap.
};

struct NativeMemory {
  std::vector<NativeFacts> kinds;  ///< Those that there are many of.
  Routes buffers;
};

/// `share` is the limit for suspects, and `top` is for the routes.
NativeMemory FindNativeMemory(LiveObjects& live, Searches& searches, double share, std::uint32_t top);

}  // namespace heapcensus
