#pragma once

#include <memory>
#include <vector>

#include "hotspot/vm_structs.h"
#include "hotspot/zgc/z_heap.h"

namespace heapcensus::hotspot {

/// The collector's spaces or regions. Each has objects up to its `top`. The application is about to write
/// above that, so a snapshot must not share those pages.
class Spaces {
 public:
  /// Throws a Failure if the JVM does not describe its spaces.
  Spaces(const VmStructs& vm, Range heap_range);

  /// False where collector threads may allocate during a safepoint, so that Free holds only in the helper.
  bool is_stable_at_safepoint() const { return stable_; }

  /// Neighbouring regions are merged.
  std::vector<Range> Free() const;
  /// For the helper only: where it may put objects of its own.
  std::vector<Range> Spare() const;
  /// From each space's bottom to its top, in ascending order. With ZGC, for the helper only.
  std::vector<Range> Used() const;
  std::uint64_t UsedBytes() const;
  /// Null for another collector.
  const ZHeap* zgc() const { return zgc_.get(); }
  /// Whether Used covers the heap, and objects follow each other within it.
  bool can_be_scanned() const { return can_be_scanned_; }

 private:
  void DescribeSerial(const VmStructs& vm, Address heap);
  void DescribeParallel(const VmStructs& vm, Address heap);
  void CheckSpaces() const;
  std::vector<Address> All() const;

  Range heap_;
  std::shared_ptr<const ZHeap> zgc_;
  std::vector<Address> spaces_;
  Address region_table_ = 0;
  Address region_count_ = 0;
  Address bottom_ = 0;
  Address top_ = 0;
  Address end_ = 0;
  bool stable_ = true;
  bool can_be_scanned_ = true;
};

/// While it lives, a fork leaves out the largest of `ranges`. That shortens the fork, and spares the
/// application a page fault for every page that it allocates in afterwards.
class KeptFromFork {
 public:
  explicit KeptFromFork(std::vector<Range> ranges);
  KeptFromFork(KeptFromFork&&) = delete;
  ~KeptFromFork();

  /// For the child, before it maps anything: fills the holes. A table of its own that landed in one would be
  /// taken for part of the heap, and released with it.
  void FillHoles();

 private:
  std::vector<Range> ranges_;
};

/// In the helper: gives up its share of the whole pages within `range`, which then read as zero.
void ReleasePages(Range range);

std::uint64_t BytesIn(const std::vector<Range>& ranges);

}  // namespace heapcensus::hotspot
