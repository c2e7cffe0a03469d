#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/leaks/suspects.h"

namespace heapcensus {

/// Objects that stand for memory outside the heap.
enum class NativeKind { kDirectBuffer, kInflater, kDeflater, kMappedFile, kThread };

struct PoolUse {
  std::uint64_t bytes = 0;
  std::uint64_t used_bytes = 0;
};

struct NativeFacts {
  NativeKind kind = NativeKind::kDirectBuffer;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  ///< Exact for buffers and mapped files, and a usual figure for the rest.
  std::optional<SuspectFacts> suspect;  ///< Where they matter as much as a suspect in the heap.
  std::optional<PoolUse> pooled = {};   ///< Of direct buffers, the part that Netty has.
};

struct NativeMemory {
  std::vector<NativeFacts> kinds;  ///< Those that there are many of.
  Routes buffers;
};

/// `share` is the limit for suspects, and `top` is for the routes.
NativeMemory FindNativeMemory(LiveHeap& live, double share, std::uint32_t top);

/// An object, and the memory outside the heap that it stands for.
struct NativeBlock {
  Node node;
  std::uint64_t bytes;
  std::uint64_t address = 0;
};

/// Who holds those objects, whose `bytes` add up to that. `known` has paths that need no search.
SuspectFacts SuspectAmong(const std::vector<NativeBlock>& blocks, std::uint64_t bytes, LiveHeap& live,
                          Skeleton known);

}  // namespace heapcensus
