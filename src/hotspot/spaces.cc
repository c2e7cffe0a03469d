#include "hotspot/spaces.h"

#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "base/mapped_memory.h"

namespace heapcensus::hotspot {
namespace {

// Each range splits one of the JVM's mappings in three for a moment, and a process may have only so many.
constexpr std::size_t kMaxRangesKeptFromFork = 128;
constexpr Address kHugePageBytes = 2 << 20;

}  // namespace

Spaces::Spaces(const VmStructs& vm, Range heap_range) : heap_(heap_range) {
  const Address heap = CheckedLoad(vm.Get({"Universe::_collectedHeap"}));
  if (vm.IsOn("UseG1GC")) {
    const Address table = heap + vm.Get({"G1CollectedHeap::_hrm"}) +
                          vm.Get({"G1HeapRegionManager::_regions", "HeapRegionManager::_regions"});
    region_table_ = CheckedLoad(table + vm.Get({"G1HeapRegionTable::_base"}));
    region_count_ = CheckedLoad(table + vm.Get({"G1HeapRegionTable::_length"}));
    bottom_ = vm.Get({"G1HeapRegion::_bottom", "HeapRegion::_bottom", "Space::_bottom"});
    top_ = vm.Get({"G1HeapRegion::_top", "HeapRegion::_top", "G1ContiguousSpace::_top",
                   "G1OffsetTableContigSpace::_top"});
    end_ = vm.Get({"G1HeapRegion::_end", "HeapRegion::_end", "Space::_end"});
  } else if (vm.IsOn("UseShenandoahGC")) {
    stable_ = can_be_scanned_ = false;
    bottom_ = vm.Get({"ShenandoahHeapRegion::_bottom"});
    region_table_ = CheckedLoad(heap + vm.Get({"ShenandoahHeap::_regions"}));
    region_count_ = CheckedLoad(heap + vm.Get({"ShenandoahHeap::_num_regions"}));
    top_ = vm.Get({"ShenandoahHeapRegion::_top"});
    end_ = vm.Get({"ShenandoahHeapRegion::_end"});
  } else if (vm.IsOn("UseZGC")) {
    stable_ = can_be_scanned_ = false;
    zgc_ = std::make_shared<ZHeap>(vm);
  } else if (vm.IsOn("UseParallelGC")) {
    DescribeParallel(vm, heap);
  } else {
    DescribeSerial(vm, heap);
  }
  CheckSpaces();
}

/// The spaces are read in the JVM's own process, where a wrong pointer would crash it.
void Spaces::CheckSpaces() const {
  std::vector<Address> samples = spaces_;
  if (region_count_ > 0) {
    CheckedLoad(region_table_ + (region_count_ - 1) * sizeof(Address));
    samples.push_back(CheckedLoad(region_table_));
  }
  for (const Address space : samples) {
    for (const Address bound :
         {CheckedLoad(space + bottom_), CheckedLoad(space + top_), CheckedLoad(space + end_)}) {
      if (bound < heap_.begin || bound > heap_.end) Mismatch("the collector's spaces are not in the heap");
    }
  }
}

void Spaces::DescribeSerial(const VmStructs& vm, Address heap) {
  // JDK 8 has an array of the two generations.
  const auto generations = vm.Find({"GenCollectedHeap::_gens"});
  const Address young =
      CheckedLoad(heap + (generations ? *generations
                                      : vm.Get({"SerialHeap::_young_gen", "GenCollectedHeap::_young_gen"})));
  const Address old =
      CheckedLoad(heap + (generations ? *generations + sizeof(Address)
                                      : vm.Get({"SerialHeap::_old_gen", "GenCollectedHeap::_old_gen"})));
  spaces_ = {CheckedLoad(young + vm.Get({"DefNewGeneration::_eden_space"})),
             CheckedLoad(young + vm.Get({"DefNewGeneration::_from_space"})),
             CheckedLoad(young + vm.Get({"DefNewGeneration::_to_space"})),
             CheckedLoad(old + vm.Get({"TenuredGeneration::_the_space",
                                       "OneContigSpaceCardGeneration::_the_space"}))};
  bottom_ = vm.Get({"ContiguousSpace::_bottom", "Space::_bottom"});
  top_ = vm.Get({"ContiguousSpace::_top"});
  end_ = vm.Get({"ContiguousSpace::_end", "Space::_end"});
}

void Spaces::DescribeParallel(const VmStructs& vm, Address heap) {
  const Address owner = vm.Jdk() >= 27 ? heap : 0;  // Before that, they are static.
  const Address young = CheckedLoad(owner + vm.Get({"ParallelScavengeHeap::_young_gen"}));
  const Address old = CheckedLoad(owner + vm.Get({"ParallelScavengeHeap::_old_gen"}));
  spaces_ = {CheckedLoad(young + vm.Get({"PSYoungGen::_from_space"})),
             CheckedLoad(young + vm.Get({"PSYoungGen::_to_space"})),
             CheckedLoad(old + vm.Get({"PSOldGen::_object_space"}))};
  // With NUMA, eden is several spaces behind one.
  can_be_scanned_ = !vm.IsOn("UseNUMA");
  if (can_be_scanned_) spaces_.push_back(CheckedLoad(young + vm.Get({"PSYoungGen::_eden_space"})));
  bottom_ = vm.Get({"MutableSpace::_bottom", "ImmutableSpace::_bottom"});
  top_ = vm.Get({"MutableSpace::_top"});
  end_ = vm.Get({"MutableSpace::_end", "ImmutableSpace::_end"});
}

std::vector<Address> Spaces::All() const {
  std::vector<Address> all = spaces_;
  for (Address i = 0; i < region_count_; ++i) all.push_back(Load(region_table_ + i * kWord));
  std::erase(all, 0);  // Regions that were never committed.
  return all;
}

std::vector<Range> Spaces::Free() const {
  std::vector<Range> ranges;
  for (const Address space : All()) {
    const Range free{Load(space + top_), Load(space + end_)};
    if (free.begin >= free.end || free.begin < heap_.begin || free.end > heap_.end) continue;
    if (!ranges.empty() && ranges.back().end == free.begin) {
      ranges.back().end = free.end;
    } else {
      ranges.push_back(free);
    }
  }
  return ranges;
}

std::vector<Range> Spaces::Spare() const {
  if (!zgc_) return Free();
  std::vector<Range> tails = zgc_->Pages();
  for (Range& page : tails) page = {page.end, AlignUp(page.end, ZHeap::kGranuleBytes)};
  return tails;
}

std::uint64_t Spaces::UsedBytes() const { return zgc_ ? zgc_->UsedBytes() : BytesIn(Used()); }

std::vector<Range> Spaces::Used() const {
  if (zgc_) return zgc_->Pages();
  std::vector<Range> ranges;
  for (const Address space : All()) {
    const Range used{Load(space + bottom_), Load(space + top_)};
    if (used.begin < used.end) ranges.push_back(used);
  }
  std::sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) { return a.begin < b.begin; });
  return ranges;
}

std::uint64_t BytesIn(const std::vector<Range>& ranges) {
  std::uint64_t bytes = 0;
  for (const Range& range : ranges) bytes += range.bytes();
  return bytes;
}

KeptFromFork::KeptFromFork(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
  // Whole huge pages only, so that the kernel splits none.
  for (Range& range : ranges_)
    range = {AlignUp(range.begin, kHugePageBytes), AlignDown(range.end, kHugePageBytes)};
  std::erase_if(ranges_, [](const Range& range) { return range.begin >= range.end; });
  std::sort(ranges_.begin(), ranges_.end(),
            [](const Range& a, const Range& b) { return a.bytes() > b.bytes(); });
  ranges_.resize(std::min(ranges_.size(), kMaxRangesKeptFromFork));
  // Where the kernel declines, the fork just takes longer.
  std::erase_if(ranges_, [](const Range& range) {
    if (madvise(Pointer(range.begin), range.bytes(), MADV_DONTFORK) == 0) return false;
    madvise(Pointer(range.begin), range.bytes(), MADV_DOFORK);
    return true;
  });
}

void KeptFromFork::FillHoles() {
  for (const Range& range : std::exchange(ranges_, {})) {
    void* hole = Pointer(range.begin);
    // An emulator may have accepted the advice and left no hole.
    if (mmap(hole, range.bytes(), PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
             0) != hole) {
      throw std::runtime_error("the heap's free space could not be reserved in the helper");
    }
  }
}

KeptFromFork::~KeptFromFork() {
  for (const Range& range : ranges_) madvise(Pointer(range.begin), range.bytes(), MADV_DOFORK);
}

void ReleasePages(Range range) {
  const Range pages{AlignUp(range.begin, PageBytes()), AlignDown(range.end, PageBytes())};
  // Where the kernel declines, the application copies more.
  if (pages.begin < pages.end) madvise(Pointer(pages.begin), pages.bytes(), MADV_DONTNEED);
}

}  // namespace heapcensus::hotspot
