#pragma once

#include <optional>
#include <vector>

#include "base/address.h"
#include "graph/node_set.h"

namespace heapcensus::native {

/// An allocator's blocks as they were at one moment, in two bits for each 16 bytes. A block is named by its
/// slot: the regions are laid end to end, and each 16 bytes of them are one. A region that is a single block
/// takes only one.
class Blocks {
 public:
  static constexpr Address kSlotBytes = 16;

  /// `header` bytes of each block are the allocator's. The regions with many blocks may have `most_bytes` in
  /// all.
  Blocks(Address header, std::uint64_t most_bytes, std::size_t most_regions);

  /// What that takes, with the owners of blocks of a usual size.
  static std::uint64_t MemoryFor(std::uint64_t bytes) { return bytes / 24; }

  // These allocate nothing with malloc. A region's blocks, free or not, come after it in ascending order.
  void AddRegion(Range range, bool is_single);
  void Add(Range block, bool is_used);
  void Seal();

  /// For a block that only looks used.
  void Forget(Node slot) { used_.Erase(slot); }

  struct Hit {
    Node slot;       ///< kNoNode if the address lies in a free block, or in a header.
    Address offset;  ///< From what malloc returned.
  };
  /// Nothing if the address lies in no region.
  std::optional<Hit> Find(Address address) const;

  /// The slot that the address lies in, or kNoNode. Find is to follow soon, so this fetches what that will
  /// read.
  Node Approach(Address address) const;
  /// Where its contents start.
  Address StartOf(Node slot) const;
  /// With its header.
  Range ExtentOf(Node slot) const;
  Address header() const { return header_; }
  const NodeSet& used() const { return used_; }
  Node limit() const { return limit_; }

 private:
  static constexpr Node kGroup = 256;

  struct Region {
    Range range;
    Node first;
    bool is_single;
  };

  /// Sets `recent_` to its region too.
  Node SlotAt(Address address) const;
  const Region& RegionOf(Node slot) const;

  Address header_;
  Node limit_;
  Node next_ = 0;
  NodeSet starts_;
  NodeSet used_;
  MappedVector<std::uint32_t>
      back_;  // For each group of slots, how far back the block begins that reaches into it.
  MappedVector<Region> by_slot_;
  MappedVector<Region> by_address_;
  mutable const Region* recent_ = nullptr;
};

}  // namespace heapcensus::native
