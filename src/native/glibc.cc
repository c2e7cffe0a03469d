#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "base/failure.h"
#include "native/allocator.h"

namespace heapcensus::native {

// glibc's malloc, from 2.17 on, without symbols or a table of versions. A chunk has two words, the size of
// the chunk before it and its own, and then what malloc returns. The lowest bit of its size says whether the
// chunk before it is in use.
namespace {

constexpr Address kChunkHeader = 16;
// In an arena, from the pointer to its top chunk past its bins, which have never changed, to the pointer to
// the next arena.
constexpr Address kTopToNext = 2064;
constexpr std::size_t kFastBins = 10;

[[noreturn]] void Disagree(std::string_view what) {
  throw Failure(StatusCode::kUnavailable, "glibc's memory is not as expected: {}", what);
}

Address ChunkBytes(Address chunk) { return Load(chunk + kWord) & ~Address{7}; }

/// As mallinfo2 has them.
struct Info {
  std::size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

/// Before glibc 2.33 the figures have 32 bits.
class InfoReader {
 public:
  Info Read() const {
    if (wide_ != 0) return reinterpret_cast<Info (*)()>(Pointer(wide_))();
    const auto figures = reinterpret_cast<std::array<unsigned, 10> (*)()>(Pointer(narrow_))();
    std::array<std::size_t, 10> widened{};
    std::ranges::copy(figures, widened.begin());
    return std::bit_cast<Info>(widened);
  }
  std::uint64_t Cut(std::uint64_t number) const { return wide_ != 0 ? number : number & 0xffff'ffff; }

 private:
  Address wide_ = Libraries::Symbol("mallinfo2");
  Address narrow_ = Libraries::Symbol("mallinfo");
};

class GlibcWalk {
 public:
  explicit GlibcWalk(MallocWalk& walk) : walk_(walk), space_(walk.space) {}

  void Run(const Library& libc) {
    FindArenas(libc);
    const Address key = CacheKey();
    // The helper frees some of the blocks that are listed, and they must stay mapped.
    constexpr int kTrimThreshold = -1;
    reinterpret_cast<int (*)(int, int)>(Pointer(Libraries::Symbol("mallopt")))(
        kTrimThreshold, std::numeric_limits<int>::max());
    // From here until the check, nothing may call malloc.
    const Info info = reader_.Read();
    FindHeaps(info);
    std::uint64_t bytes = 0;
    for (const Heap& heap : heaps_) bytes += heap.range.bytes();
    std::optional<Blocks> blocks;
    if (walk_.wants_blocks(Minus(bytes, info.fordblks) + info.hblkhd, Blocks::MemoryFor(bytes)))
      blocks.emplace(kChunkHeader, bytes, 2 * info.hblks + 1024);
    for (const Heap& heap : heaps_) Walk(heap, key, blocks);
    for (const Address slot : top_slots_) TakeFastBins(slot, blocks);
    if (reader_.Cut(free_bytes_) != info.fordblks)
      Disagree(fmt::format("it has {} bytes free, and says {}", free_bytes_, info.fordblks));
    if (blocks) walk_.blocks = std::make_unique<Blocks>(std::move(*blocks));
    walk_.totals.arenas = top_slots_.size();
    walk_.totals.trim_bytes = trim_bytes_;
    for (const Heap& heap : heaps_)
      space_.Claim(
          {heap.range.begin, heap.is_main ? heap.range.end : AlignUp(heap.range.end, kGlibcHeapBytes)},
          Part::kMalloc);
  }

 private:
  struct Heap {
    Range range;  // From its first chunk.
    Address top;
    bool is_main;
  };

  /// The first arena lies among libc's variables, and its top chunk ends where the program's break is.
  void FindArenas(const Library& libc) {
    const auto end = reinterpret_cast<Address>(sbrk(0));
    for (const Range& data : libc.data) {
      for (Address slot = AlignUp(data.begin, kWord); slot + kTopToNext < data.end; slot += kWord) {
        const Address top = Load(slot);
        if (top >= end || end - top > Address{1} << 40 || top % 16 != 0 || !space_.CanRead(top) ||
            top + ChunkBytes(top) != end)
          continue;
        for (top_offset_ = kWord; top_offset_ <= 96; top_offset_ += kWord) {
          if (FollowRing(slot)) return;
        }
      }
    }
    Disagree("its arenas cannot be found");
  }

  /// Each further arena lies at the start of a heap whose header points to it.
  bool FollowRing(Address first_slot) {
    top_slots_.truncate(0);
    for (Address slot = first_slot; top_slots_.size() < 1 << 16;) {
      top_slots_.push_back(slot);
      const Address next = Load(slot + kTopToNext);
      slot = next + top_offset_;
      if (slot == first_slot) return true;
      if (next % kGlibcHeapBytes > 64 || !space_.CanRead(next) ||
          Load(AlignDown(next, kGlibcHeapBytes)) != next)
        break;
    }
    return false;
  }

  void FindHeaps(const Info& info) {
    std::uint64_t bytes = 0;
    for (const Address slot : std::span(top_slots_.begin() + 1, top_slots_.end())) {
      const Address arena = slot - top_offset_;
      // A heap's header has its arena, the heap before it, and its size.
      for (Address heap = AlignDown(Load(slot), kGlibcHeapBytes); heap != 0; heap = Load(heap + kWord)) {
        Address first = heap + arena % kGlibcHeapBytes;
        if (first == arena) {
          // The arena ends in two sizes, which are even. The first chunk's size is odd.
          for (first = AlignUp(slot + kTopToNext + 4 * kWord, 16); Load(first + kWord) % 2 == 0;) first += 16;
        }
        heaps_.push_back({{first, heap + Load(heap + 2 * kWord)}, Load(slot), false});
        bytes += Load(heap + 2 * kWord);
      }
    }
    const Address top = Load(top_slots_[0]);
    const Address end = top + ChunkBytes(top);
    Address begin = end - reader_.Cut(info.arena - bytes);
    // Only whole multiples of 4 GiB are lost from a figure of 32 bits.
    while (reader_.Cut(Address{1} << 32) == 0 && space_.CanRead(begin - (Address{1} << 32)))
      begin -= Address{1} << 32;
    if (!space_.CanRead(begin)) Disagree("its first arena is in pieces");
    heaps_.push_back({{AlignUp(begin, 16), end}, top, true});
  }

  /// From glibc 2.34, a chunk in a thread's cache has this random number in its second word. Before, a
  /// pointer to the cache lies there, and the cache leads to the chunk.
  static Address CacheKey() {
    void* volatile block = std::malloc(1000);
    const auto address = reinterpret_cast<Address>(block);
    std::free(block);
    const Address word = address == 0 ? 0 : Load<Address>(address + kWord);
    return word >> 48 != 0 ? word : ~Address{0} / 3;
  }

  void Walk(const Heap& heap, Address key, std::optional<Blocks>& blocks) {
    constexpr Address kLargestCached = 1040;
    if (blocks) blocks->AddRegion(heap.range, false);
    for (Address chunk = heap.range.begin; chunk < heap.range.end;) {
      const Address bytes = ChunkBytes(chunk);
      const Address next = chunk + bytes;
      // A heap that is full ends in a fence of two tiny chunks.
      if (chunk != heap.top && heap.range.end - chunk <= 3 * kChunkHeader &&
          (bytes <= kChunkHeader || ChunkBytes(next) == 0)) {
        if (blocks) blocks->Add({chunk, heap.range.end}, false);
        return;
      }
      if (bytes < 2 * kChunkHeader || bytes % 16 != 0 ||
          bytes + (chunk == heap.top ? 0 : kChunkHeader) > heap.range.end - chunk)
        Disagree("a chunk has an impossible size");
      const bool is_free = chunk == heap.top || Load(next + kWord) % 2 == 0;
      const bool is_cached = !is_free && bytes <= kLargestCached && Load(chunk + kChunkHeader + kWord) == key;
      if (blocks) blocks->Add({chunk, next}, !is_free && !is_cached);
      if (is_free || is_cached) {
        free_bytes_ += is_free ? bytes : 0;
        walk_.totals.free_resident_bytes += walk_.resident.BytesIn({chunk, next});
        // A trim leaves a chunk's links, and the tops of all arenas but the first.
        if (chunk != heap.top || heap.is_main)
          trim_bytes_ +=
              walk_.resident.BytesIn({AlignUp(chunk + 48, page_bytes_), AlignDown(next, page_bytes_)});
      } else {
        walk_.totals.allocated_bytes += bytes;
        if (bytes >= 64 && bytes <= 1024) walk_.on_small_block({chunk + kChunkHeader, next + kWord});
      }
      chunk = next;
    }
  }

  /// These chunks are free, though they look used. From glibc 2.32 a link is mixed with its own address, and
  /// from 2.43 there are none.
  void TakeFastBins(Address top_slot, std::optional<Blocks>& blocks) {
    if (blocks && top_slot == top_slots_[0]) blocks->Seal();
    for (std::size_t bin = 0; bin < kFastBins && top_offset_ > kFastBins * kWord; ++bin) {
      const Address bytes = 32 + 16 * bin;
      const auto is_link = [&](Address link) {
        return link == 0 ||
               (link % 16 == 0 && (space_.CanRead(link) || heaps_[heaps_.size() - 1].range.Contains(link)) &&
                ChunkBytes(link) == bytes);
      };
      for (Address chunk = Load(top_slot - (kFastBins - bin) * kWord); chunk != 0;) {
        if (!is_link(chunk) || walk_.totals.allocated_bytes < bytes)
          Disagree("a list of free chunks is broken");
        free_bytes_ += bytes;
        walk_.totals.allocated_bytes -= bytes;
        walk_.totals.free_resident_bytes += bytes;
        if (const auto hit = blocks ? blocks->Find(chunk + kChunkHeader) : std::nullopt;
            hit && hit->slot != kNoNode)
          blocks->Forget(hit->slot);
        const Address link = Load(chunk + kChunkHeader);
        const Address unmixed = link ^ (chunk + kChunkHeader) >> 12;
        chunk = is_link(unmixed) ? unmixed : link;
      }
    }
  }

  MallocWalk& walk_;
  AddressSpace& space_;
  const InfoReader reader_;
  const Address page_bytes_ = PageBytes();
  Address top_offset_ = 0;
  MappedVector<Address> top_slots_;
  MappedVector<Heap> heaps_;
  std::uint64_t free_bytes_ = 0;
  std::uint64_t trim_bytes_ = 0;
};

}  // namespace

void WalkGlibc(const Library& libc, MallocWalk& walk) { GlibcWalk(walk).Run(libc); }

void AddGlibcsMappedBlocks(MallocWalk& walk) {
  constexpr Address kIsMapped = 2;
  const Address page = PageBytes();
  for (const Range& range : walk.space.RangesOf(std::nullopt)) {
    for (Address at = range.begin; at < range.end; at += page) {
      if (!walk.resident.Has(at) || Load(at) != 0) continue;
      // From glibc 2.43 the size leaves out the header.
      const Address size = Load(at + kWord);
      const Address bytes = AlignUp(size - kIsMapped, page);
      if ((size % page != kIsMapped && size % page != page - kChunkHeader + kIsMapped) || bytes == 0 ||
          bytes > range.end - at)
        continue;
      walk.space.Claim({at, at + bytes}, Part::kMalloc);
      walk.totals.allocated_bytes += bytes;
      if (walk.blocks) walk.blocks->AddRegion({at, at + bytes}, true);
      at += bytes - page;
    }
  }
}

}  // namespace heapcensus::native
