#pragma once

#include <functional>
#include <memory>

#include "native/address_space.h"
#include "native/blocks.h"
#include "native/libraries.h"

namespace heapcensus::native {

/// What a walk of malloc's memory finds.
struct MallocTotals {
  std::uint64_t allocated_bytes = 0;
  std::uint64_t free_resident_bytes = 0;
  std::optional<std::uint64_t> trim_bytes;
  std::optional<std::uint64_t> arenas;
};

/// One walk, in the helper, before anything else has used much of malloc. It claims the allocator's memory.
struct MallocWalk {
  AddressSpace& space;
  const Residency& resident;
  /// Given the bytes in use, and about how much memory the list would take.
  std::function<bool(std::uint64_t allocated_bytes, std::uint64_t list_bytes)> wants_blocks;
  /// Told of the contents of the small blocks in use. It must not call malloc.
  std::function<void(Range)> on_small_block;
  MallocTotals totals = {};
  std::unique_ptr<Blocks> blocks = {};
};

// Each checks what it has found against the allocator's own totals, and throws a Failure if they differ.
void WalkGlibc(const Library& libc, MallocWalk& walk);
void WalkJemalloc(MallocWalk& walk);

/// glibc keeps no list of the blocks that it maps one by one, so these are known by their headers. Claim all
/// else that is known first.
void AddGlibcsMappedBlocks(MallocWalk& walk);

/// An arena of glibc's other than the first has heaps of this size, each at a multiple of it.
inline constexpr Address kGlibcHeapBytes = Address{64} << 20;

}  // namespace heapcensus::native
