#pragma once

#include <vector>

#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// Finds the parts of the heap that hold no objects: what lies above `top` in each of the collector's
/// spaces or regions. The application is about to write there, so a snapshot must not share those pages.
class FreeSpace {
 public:
  /// For Serial, Parallel, G1 and Shenandoah. Throws a Failure if the JVM does not describe its spaces.
  FreeSpace(const VmStructs& vm, Range heap_range);

  /// False where collector threads may allocate during a safepoint, so that Ranges holds only in the helper.
  bool is_stable_at_safepoint() const { return stable_; }

  /// Neighbouring regions are merged.
  std::vector<Range> Ranges() const;

 private:
  void DescribeSerial(const VmStructs& vm, Address heap);
  void DescribeParallel(const VmStructs& vm);
  void CheckSpaces() const;

  Range heap_;
  std::vector<Address> spaces_;
  Address region_table_ = 0;
  Address region_count_ = 0;
  Address top_ = 0;
  Address end_ = 0;
  bool stable_ = true;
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

}  // namespace heapcensus::hotspot
