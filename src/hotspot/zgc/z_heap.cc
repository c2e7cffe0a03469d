#include "hotspot/zgc/z_heap.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>

#include "base/failure.h"
#include "system/mappings.h"

namespace heapcensus::hotspot {
namespace {

// With two generations, a reference's low 16 bits are its colour. One of the top four tells after which moves
// of the two generations it was written. The processor decides how the address lies above them.
constexpr Address kMoveBits = 0xf000;
constexpr Address kBothRememberedBits = 0x30;
constexpr unsigned kColourBits = 16;
#ifdef __aarch64__
constexpr bool kMoveBitsAreInverted = true;
#else
constexpr bool kMoveBitsAreInverted = false;
#endif

unsigned MoveBit(Address reference) {
  return static_cast<unsigned>(std::countr_zero((kMoveBitsAreInverted ? ~reference : reference) & kMoveBits));
}
unsigned ShiftOf(Address reference) { return kMoveBitsAreInverted ? kColourBits : MoveBit(reference) + 1; }

/// Thomas Wang's hash of 32 bits.
std::uint32_t WangHash(std::uint32_t key) {
  key = ~key + (key << 15);
  key ^= key >> 12;
  key += key << 2;
  key ^= key >> 4;
  key *= 2057;
  return key ^ key >> 16;
}

}  // namespace

bool ZHeap::IsGenerational(const VmStructs& vm) {
  return vm.IsOn("UseZGC") && (vm.Jdk() >= 24 || vm.IsOn("ZGenerational"));
}

ZHeap::ZHeap(const VmStructs& vm) : generational_(IsGenerational(vm)) {
  // A JDK that has both kinds calls the older one X.
  const char letter = !generational_ && vm.Jdk() >= 21 ? 'X' : 'Z';
  const auto get = [&](std::string_view name) { return vm.Get({fmt::format("{}{}", letter, name)}); };
  const auto global = [&](std::string_view name) {
    return CheckedLoad(CheckedLoad(get("GlobalsForVMStructs::_instance_p")) +
                       get(fmt::format("GlobalsForVMStructs::_{}{}", letter, name)));
  };
  offset_mask_ = CheckedLoad(global("AddressOffsetMask"));
  good_ = global(generational_ ? "PointerLoadGoodMask" : "AddressGoodMask");
  page_start_ = get("Page::_virtual");
  page_top_ = get("Page::_top");
  forwarding_start_ = get("Forwarding::_virtual");
  forwarding_shift_ = get("Forwarding::_object_alignment_shift");
  forwarding_length_ = get("Forwarding::_entries");
  forwarding_bytes_ = get("Forwarding");
  // JDK 27 no longer exports the count of users, but has not changed the structure.
  const bool is_as_in_jdk_26 =
      generational_ && forwarding_bytes_ == 184 && !vm.Find({"ZForwarding::_ref_count"});
  forwarding_users_ = is_as_in_jdk_26 ? 136 : get("Forwarding::_ref_count");

  // The tables may have room for terabytes more than is reserved.
  const Range first_view{offset_mask_ + 1, 2 * (offset_mask_ + 1)};
  for (const Mapping& mapping : OwnMappings()) {
    if (first_view.Contains(mapping.begin))
      reserved_bytes_ = std::min(mapping.end, first_view.end) - first_view.begin;
  }
  if (reserved_bytes_ == 0 || !std::has_single_bit(first_view.begin))
    Mismatch("ZGC's heap is not where its masks say");

  const Address heap = CheckedLoad(vm.Get({"Universe::_collectedHeap"})) + get("CollectedHeap::_heap");
  const Address allocator = heap + get("Heap::_page_allocator");
  if (const auto partitions = vm.Find({"ZPageAllocator::_partitions"})) {
    // From JDK 25 each NUMA node has a part, and those lie this far apart.
    constexpr Address kPerNodeBytes = 4096;
    for (Address node = 0; node < Load<std::uint32_t>(get("NUMA::_count")); ++node)
      used_.push_back(CheckedLoad(allocator + *partitions) + node * kPerNodeBytes + get("Partition::_used"));
  } else {
    used_.push_back(allocator + get("PageAllocator::_used"));
  }
  std::ranges::for_each(used_, CheckedLoad);
  const auto table_at = [&](Address at) {
    const Table table{CheckedLoad(at + kWord), std::min(CheckedLoad(at), reserved_bytes_ / kGranuleBytes)};
    CheckedLoad(table.map + (table.granules - 1) * kWord);
    return table;
  };
  const Address page_table = heap + get("Heap::_page_table");
  pages_ = table_at(page_table);
  if (!generational_) {
    weak_bad_ = global("AddressWeakBadMask");
    phase_ = global("GlobalPhase");
    forwardings_[0] = table_at(heap + get("Heap::_forwarding_table"));
    return;
  }
  // Not exported: a generation has its number, its allocator, its page table, and then its table of
  // forwardings.
  int found = 0;
  for (Address at = heap + kWord; at + 4 * kWord <= heap + get("Heap"); at += kWord) {
    if (Load(at) != heap + get("Heap::_page_allocator") || Load(at + kWord) != page_table ||
        Load(at + 2 * kWord) > Load(page_table))
      continue;
    forwardings_.at(Load<std::uint8_t>(at - kWord) & 1U) = table_at(at + 2 * kWord);
    ++found;
  }
  if (found != 2 || forwardings_[0].map == 0 || forwardings_[1].map == 0)
    Mismatch("ZGC's generations cannot be found");
}

std::uint64_t ZHeap::UsedBytes() const {
  std::uint64_t bytes = 0;
  for (const Address used : used_) bytes += Load(used);
  return bytes;
}

Range ZHeap::View() const {
  const Address base = generational_ ? offset_mask_ + 1 : Load(good_);
  return {base, base + reserved_bytes_};
}

bool ZHeap::IsSettled() const {
  enum : std::uint32_t { kMarking, kMarked };
  if (!generational_ && Load<std::uint32_t>(phase_) <= kMarked)
    return Load<std::uint32_t>(phase_) == kMarking;
  const CheckedReader reader;
  for (const Table& table : forwardings_) {
    for (Address granule = 0; granule < table.granules; ++granule) {
      const Address forwarding = table.At(granule * kGranuleBytes);
      if (forwarding != 0 &&
          static_cast<std::uint32_t>(reader.TryLoad(forwarding + forwarding_users_).value_or(1)) != 0)
        return false;
    }
  }
  return true;
}

std::vector<Range> ZHeap::Pages() const {
  const Address base = View().begin;
  std::vector<Range> pages;
  for (Address offset = 0; offset < reserved_bytes_; offset += kGranuleBytes) {
    const Address page = pages_.At(offset);
    if (page != 0 && Load(page + page_start_) == offset && Load(page + page_top_) > offset)
      pages.push_back({base + offset, base + Load(page + page_top_)});
  }
  return pages;
}

Address ZHeap::BadBits() const {
  return Load(good_) ^ (generational_ ? kMoveBits : 0xf * (offset_mask_ + 1));
}
unsigned ZHeap::Shift() const { return generational_ ? ShiftOf(Load(good_)) : 0; }
Address ZHeap::Coloured(Address object) const {
  return generational_ ? object << Shift() | Load(good_) : object;
}

Address ZHeap::ColouredInChunk(Address reference, Address colour) const {
  const bool is_bare = generational_ && reference >> kColourBits != 0 && reference <= 2 * offset_mask_ + 1;
  return is_bare ? reference << ShiftOf(colour) | colour : reference;
}

Address ZHeap::Heal(Address reference) const {
  if (!generational_) {
    const Address offset = reference & offset_mask_;
    return Load(good_) + ((reference & Load(weak_bad_)) == 0 ? offset : Forward(offset, forwardings_[0]));
  }
  if (reference >> kColourBits == 0) return 0;
  const Address offset = reference >> ShiftOf(reference) & offset_mask_;
  // Where both have moved objects since, only a reference from young to old has both remembered bits; and an
  // address is never in both generations' tables.
  enum : unsigned { kYoungHasMoved = 1, kOldHasMoved = 2 };
  const unsigned moved = MoveBit(reference) ^ MoveBit(Load(good_));
  const bool is_old = moved == kOldHasMoved ||
                      (moved != kYoungHasMoved && ((reference & kBothRememberedBits) == kBothRememberedBits ||
                                                   forwardings_[0].At(offset) == 0));
  return offset_mask_ + 1 + Forward(offset, forwardings_.at(is_old ? 1 : 0));
}

// A hash table follows each forwarding. An entry has a bit for being in use, the new offset, and the object's
// number.
Address ZHeap::Forward(Address offset, const Table& table) const {
  constexpr unsigned kOffsetBits = 45;
  const Address forwarding = table.At(offset);
  if (forwarding == 0) return offset;
  const Address number =
      (offset - Load(forwarding + forwarding_start_)) >> Load(forwarding + forwarding_shift_);
  const Address mask = Load(forwarding + forwarding_length_) - 1;
  for (Address slot = WangHash(static_cast<std::uint32_t>(number));; ++slot) {
    const Address entry = Load(forwarding + forwarding_bytes_ + (slot & mask) * kWord);
    if (entry >> (kOffsetBits + 1) == number && (entry & 1) != 0)
      return entry >> 1 & ((Address{1} << kOffsetBits) - 1);
    if ((entry & 1) != 0) continue;
    if (Load<std::uint32_t>(forwarding + forwarding_users_) == 0)
      Mismatch("a reference leads to an object that ZGC has not kept");
    return offset;  // It has been chosen to move since the JVM was found settled.
  }
}

}  // namespace heapcensus::hotspot
