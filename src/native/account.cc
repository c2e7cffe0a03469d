#include "native/account.h"

#include <pthread.h>

#include <algorithm>

#include "base/failure.h"

namespace heapcensus::native {
namespace {

/// Finds the threads' stacks. libc puts its record of a thread at the top of the stack, always at one place
/// in a page, and some word of it points into the record itself.
class StackSearch {
 public:
  StackSearch() {
    while (offset_ < 1024 && Load(own_ + offset_) - own_ >= 2048) offset_ += kWord;
  }

  /// A thread that has ended may have left its stack without a guard, and then only other claims tell where
  /// that begins.
  void Claim(AddressSpace& space, const Residency& resident, bool only_guarded) const {
    for (Range range : space.RangesOf(std::nullopt)) {
      const Mapping* below = space.MappingAt(range.begin - 1);
      if (space.MappingAt(range.begin)->name == "[stack]") space.Claim(range, Part::kStacks);
      if (only_guarded && (below == nullptr || below->is_readable || below->bytes() > 256 << 10)) continue;
      for (Address record = range.begin + own_ % page_;
           record + offset_ < range.end && record - range.begin < kLargestStack; record += page_) {
        if (!resident.Has(record + offset_) || Load(record + offset_) - record != Load(own_ + offset_) - own_)
          continue;
        space.Claim({std::exchange(range.begin, AlignUp(record + 1, page_)), record + 1}, Part::kStacks);
        if (only_guarded) break;
      }
    }
  }

 private:
  static constexpr Address kLargestStack = Address{1} << 30;

  const Address own_ = std::bit_cast<Address>(pthread_self());
  const Address page_ = PageBytes();
  Address offset_ = 0;
};

/// HotSpot describes each of its reservations by two neighbouring words, its beginning and its end or
/// its size, in a small block or among its variables. So they can be found without knowing any layout, and
/// told apart by what they hold or by their size.
class Reservations {
 public:
  Reservations(const AddressSpace& space, const JvmMemory& jvm) : space_(space), jvm_(jvm) {}

  void Search(Range words) {
    constexpr std::size_t kMost = 50'000;
    for (Address at = AlignUp(words.begin, kWord); at + 2 * kWord <= words.end && found_.size() < kMost;
         at += kWord) {
      const Address begin = Load(at);
      const Address second = Load(at + kWord);
      if (((begin | second) & page_mask_) != 0 || begin == 0 || second == 0 || second == begin) continue;
      if (begin < second && IsTable(begin)) Add({second, second + begin}, false);  // A card table.
      const Address bytes = second * kWord == jvm_.odd_table_bytes ? jvm_.odd_table_bytes : second;
      Add({begin, second > begin ? second : begin + bytes}, second < begin);
    }
  }

  /// The collector's record, and those that it points to, are larger than a small block.
  void SearchCollector(const Residency& resident) {
    constexpr Address kLargestRecord = 4096;
    const auto record = [&](Address at) {
      const Mapping* mapping = space_.MappingAt(at);
      const bool is_there = at % kWord == 0 && mapping != nullptr && mapping->is_readable && resident.Has(at);
      return is_there ? Range{at, std::min(at + kLargestRecord, mapping->end)} : Range{};
    };
    const Range own = record(jvm_.collector);
    Search(own);
    for (Address at = own.begin; at < own.end; at += kWord) Search(record(Load(at)));
  }

  void Claim(AddressSpace& space, std::vector<Address> metadata) const {
    std::ranges::sort(metadata);
    std::vector<std::pair<Range, Part>> claims;
    for (const auto& [range, has_size] : found_) {
      const auto next = std::ranges::lower_bound(metadata, range.begin);
      const bool has_metadata = next != metadata.end() && *next < range.end;
      if (space.IsFree(range) && (has_metadata ? has_size : IsTable(range.bytes())))
        claims.emplace_back(range, has_metadata ? Part::kMetaspace : Part::kGcTables);
    }
    for (const auto& [range, part] : claims) space.Claim(range, part);
  }

 private:
  struct Found {
    Range range;
    bool has_size;
  };

  void Add(Range range, bool has_size) {
    if (range.bytes() >> 40 == 0 && space_.IsFree(range)) found_.push_back({range, has_size});
  }

  /// A byte for each card of 128 to 1,024 bytes, or a bit or two for each word. It may have a guard, or be
  /// rounded up to a huge page.
  bool IsTable(Address bytes) const {
    const std::uint64_t heap_bytes = jvm_.heap.bytes();
    for (std::uint64_t part = 32; part <= 1024; part *= 2) {
      const Address size = AlignUp(heap_bytes / part, page_mask_ + 1);
      if (bytes == size || bytes == AlignUp(heap_bytes / part + 1, page_mask_ + 1) ||
          (size >= 2 << 20 && bytes == AlignUp(size, 2 << 20)))
        return true;
    }
    return bytes == jvm_.odd_table_bytes;
  }

  const AddressSpace& space_;
  const JvmMemory& jvm_;
  const Address page_mask_ = PageBytes() - 1;
  MappedVector<Found> found_;
};

std::vector<Range> RestOf(const Outline& outline, AddressSpace& space) {
  outline.ClaimKnown(space);
  return space.RangesOf(std::nullopt);
}

}  // namespace

Account::Account(const Outline& its_outline,
                 const std::function<bool(std::uint64_t, std::uint64_t)>& wants_blocks,
                 const std::function<JvmInsides()>& ask_jvm)
    : outline(its_outline), resident(RestOf(outline, space)), process(outline.process) {
  Reservations reservations(space, outline.jvm);
  MallocWalk walk{space, resident, wants_blocks, [&](Range block) { reservations.Search(block); }};
  // A library that takes the place of malloc may only pass the calls on, as a profiler does.
  const Library* libc = outline.libraries.At(Libraries::Symbol("gnu_get_libc_version"));
  const bool is_jemalloc = process.allocator == "jemalloc";
  const bool is_glibc = !is_jemalloc && libc != nullptr &&
                        (libc == outline.libraries.OfMalloc() ||
                         outline.libraries.At(Libraries::Symbol("malloc_usable_size")) == libc);
  malloc_note = Guarded([&] {
                  if (!is_jemalloc && !is_glibc)
                    throw Failure(StatusCode::kUnavailable,
                                  "only glibc's malloc and jemalloc are known, and this one is {}'s",
                                  process.allocator);
                  is_jemalloc ? WalkJemalloc(walk) : WalkGlibc(*libc, walk);
                }).message();
  const bool is_walked = malloc_note.empty();
  const StackSearch stacks;
  stacks.Claim(space, resident, true);
  for (const Range& range : is_walked ? std::vector<Range>() : space.RangesOf(std::nullopt))
    resident.ForEachIn(range, [&](Range page) { reservations.Search(page); });
  if (const Library* jvm = outline.libraries.At(outline.jvm.any_function)) {
    for (const Range& data : jvm->data) reservations.Search(data);
  }
  reservations.SearchCollector(resident);
  const JvmInsides insides = ask_jvm();
  reservations.Claim(space, insides.metadata);
  if (is_walked && is_glibc) AddGlibcsMappedBlocks(walk);
  stacks.Claim(space, resident, false);
  if (walk.blocks) walk.blocks->Seal();
  blocks = std::move(walk.blocks);

  const auto measured = [&](const char* kind, std::optional<Part> part) {
    MemoryPart sum{kind, 0, 0};
    for (const Range& range : space.RangesOf(part))
      sum = {kind, sum.bytes + resident.BytesIn(range), *sum.used_bytes + range.bytes()};
    return sum;
  };
  std::vector<MemoryPart>& parts = process.parts;
  const MemoryPart of_stacks = measured("thread_stacks", Part::kStacks);
  std::erase_if(parts, [](const MemoryPart& part) {
    return part.kind == "thread_stacks" || part.kind == "malloc" || part.kind == "unexplained";
  });
  const auto code = std::ranges::find(parts, "code_cache", &MemoryPart::kind);
  code->used_bytes = insides.code_used_bytes;
  const MemoryPart tables = measured("gc_tables", Part::kGcTables);
  parts.insert(code, {{tables.kind, tables.bytes}, measured("metaspace", Part::kMetaspace)})[1].limit_bytes =
      outline.jvm.metaspace_limit_bytes;
  parts.push_back({of_stacks.kind,
                   of_stacks.bytes,
                   {},
                   of_stacks.used_bytes,
                   outline.process.Find("thread_stacks")->count});
  std::uint64_t rest = measured("", std::nullopt).bytes;
  if (is_walked) {
    const MallocTotals& totals = walk.totals;
    parts.push_back({"malloc_in_use", Minus(measured("", Part::kMalloc).bytes, totals.free_resident_bytes),
                     totals.allocated_bytes});
    parts.push_back({"malloc_free", totals.free_resident_bytes, {}, {}, totals.arenas});
    process.trim_bytes = totals.trim_bytes;
  }
  parts.push_back({"unexplained", rest});
  outline.Total(process);
}

}  // namespace heapcensus::native
