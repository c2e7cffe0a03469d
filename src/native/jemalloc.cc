#include <algorithm>

#include "base/failure.h"
#include "native/allocator.h"

namespace heapcensus::native {

// jemalloc 5. Its memory is in extents, each a large block or a slab of small ones, and each with a record
// that starts with flags, its address and its size. A radix tree leads from every page to its record, with
// the size class in the top 16 bits. The tree and the records are found by those shapes, and jemalloc itself
// is asked for the sizes.
namespace {

constexpr Address kRecordBytes = 128;
constexpr Address kFreeMapOffset = 64;  // In a slab's record, a bit for each block that is free.
constexpr Address kSlabFlag = 1 << 12;

template <class T>
T Control(const char* name) {
  const auto control = reinterpret_cast<int (*)(const char*, void*, std::size_t*, void*, std::size_t)>(
      Pointer(Libraries::Symbol("mallctl")));
  std::uint64_t epoch = 1;
  T value{};
  std::size_t size = sizeof value;
  if (control("epoch", nullptr, nullptr, &epoch, sizeof epoch) != 0 ||
      control(name, &value, &size, nullptr, 0) != 0)
    throw Failure(StatusCode::kUnavailable, "this jemalloc does not tell {}", name);
  return value;
}

struct Extent {
  Address record;
  Range range;
  Address block_bytes;
  bool is_slab;
};

class ExtentSearch {
 public:
  explicit ExtentSearch(MallocWalk& walk) : walk_(walk), areas_(walk.space.RangesOf(std::nullopt)) {}

  /// Also notes the pages of the tree and of the records.
  MappedVector<Extent> Run(MappedVector<Address>& own_pages) {
    MappedVector<Extent> extents;
    for (const Range& area : areas_) {
      walk_.resident.ForEachIn(area, [&](Range page) {
        const std::size_t before = extents.size();
        // A thread may have been halfway through changing the entries of one slab.
        constexpr unsigned kMostOddEntries = 8;
        unsigned odd = 0;
        for (Address at = page.begin; at < page.end; at += kWord) {
          if (Load(at) != 0 && !Take(Load(at), extents) && ++odd > kMostOddEntries)
            return extents.truncate(before);
        }
        if (extents.size() > before) own_pages.push_back(page.begin);
      });
    }
    std::ranges::sort(extents, {}, &Extent::record);
    const Extent* end = std::unique(extents.begin(), extents.end(),
                                    [](const Extent& a, const Extent& b) { return a.record == b.record; });
    extents.truncate(static_cast<std::size_t>(end - extents.begin()));
    return extents;
  }

 private:
  bool IsInArea(Address address) const {
    const auto area = std::ranges::upper_bound(areas_, address, {}, &Range::end);
    return area != areas_.end() && area->Contains(address);
  }

  /// False if the word is no entry of the tree.
  bool Take(Address entry, MappedVector<Extent>& extents) const {
    const Address record = entry & 0xffff'ffff'ffc0;
    const Address size_class = entry >> 48;
    if (size_class > 255 || (record != 0 && !IsInArea(record))) return false;
    if (record == 0 || size_class >= classes_) return true;  // An extent that is free.
    const Address start = Load(record + kWord);
    const Address bytes = AlignDown(Load(record + 2 * kWord), page_);
    const bool is_slab = (entry & 1) != 0;
    if (is_slab != ((Load(record) & kSlabFlag) != 0) || is_slab != (size_class < bins_) || bytes == 0 ||
        start % 64 != 0 || !IsInArea(start) || !IsInArea(AlignDown(start, page_) + bytes - 1))
      return false;
    if (!extents.empty() && (extents.end() - 1)->record == record) return true;
    const Address block = block_bytes_[size_class];
    if (is_slab ? bytes % block != 0 || bytes / block > 512 : bytes != block && bytes != block + page_)
      return false;
    extents.push_back({record, {start, start + (is_slab ? bytes : block)}, block, is_slab});
    return true;
  }

  std::vector<Address> BlockSizes() const {
    const auto rounded =
        reinterpret_cast<std::size_t (*)(std::size_t, int)>(Pointer(Libraries::Symbol("nallocx")));
    std::vector<Address> sizes{rounded(1, 0)};
    while (sizes.size() < classes_) sizes.push_back(rounded(sizes.back() + 1, 0));
    return sizes;
  }

  MallocWalk& walk_;
  const std::vector<Range> areas_;
  const Address page_ = Control<std::size_t>("arenas.page");
  const Address bins_ = Control<unsigned>("arenas.nbins");
  const Address classes_ = bins_ + Control<unsigned>("arenas.nlextents");
  const std::vector<Address> block_bytes_ = BlockSizes();
};

}  // namespace

void WalkJemalloc(MallocWalk& walk) {
  if (Control<const char*>("version")[0] != '5')
    throw Failure(StatusCode::kUnavailable, "only version 5 of jemalloc is known");
  ExtentSearch search(walk);
  const std::uint64_t expected = Control<std::size_t>("stats.allocated");
  MappedVector<Address> own_pages;
  const MappedVector<Extent> extents = search.Run(own_pages);
  std::uint64_t slab_bytes = 0;
  for (const Extent& extent : extents) slab_bytes += extent.is_slab ? extent.range.bytes() : 0;
  std::optional<Blocks> blocks;
  if (walk.wants_blocks(expected, Blocks::MemoryFor(slab_bytes) + extents.size() * 96))
    blocks.emplace(0, slab_bytes, extents.size());
  for (const Extent& extent : extents) {
    if (blocks) blocks->AddRegion(extent.range, !extent.is_slab);
    // Two of the smallest blocks count as one.
    const Address step = std::max(extent.block_bytes, Blocks::kSlotBytes);
    const auto is_used = [&](Address at) {
      const Address index = (at - extent.range.begin) / extent.block_bytes;
      return !extent.is_slab ||
             (Load(extent.record + kFreeMapOffset + index / 64 * kWord) >> (index % 64) & 1) == 0;
    };
    for (Address at = extent.range.begin; at < extent.range.end; at += step) {
      const bool has_any = is_used(at) || is_used(at + step - extent.block_bytes);
      if (blocks && extent.is_slab) blocks->Add({at, at + step}, has_any);
      (has_any ? walk.totals.allocated_bytes : walk.totals.free_resident_bytes) +=
          has_any ? step : walk.resident.BytesIn({at, at + step});
      if (has_any && step >= 48 && step <= 1024) walk.on_small_block({at, at + step});
    }
  }
  // Its total leaves out the blocks that it has allocated for itself, such as each thread's cache.
  const std::uint64_t found = walk.totals.allocated_bytes;
  if (found + found / 100 < expected ||
      found > expected + expected / 100 + Control<std::size_t>("stats.metadata"))
    throw Failure(StatusCode::kUnavailable,
                  "jemalloc's memory is not as expected: it has {} bytes in use, and says {}", found,
                  expected);
  if (blocks) walk.blocks = std::make_unique<Blocks>(std::move(*blocks));
  for (const Extent& extent : extents) {
    walk.space.Claim(extent.range, Part::kMalloc);
    walk.space.Claim({extent.record, extent.record + kRecordBytes}, Part::kMalloc);
  }
  for (const Address page : own_pages) walk.space.Claim({page, page + 1}, Part::kMalloc);
}

}  // namespace heapcensus::native
