#include "native/blocks.h"

#include <algorithm>

namespace heapcensus::native {

Blocks::Blocks(Address header, std::uint64_t most_bytes, std::size_t most_regions)
    : header_(header),
      limit_(most_bytes / kSlotBytes + most_regions + 1),
      starts_(limit_),
      used_(limit_),
      back_(limit_ / kGroup + 1) {}

void Blocks::AddRegion(Range range, bool is_single) {
  const Node first = std::exchange(next_, next_ + (is_single ? 1 : range.bytes() / kSlotBytes));
  if (next_ >= limit_) throw std::length_error("the allocator has more memory than it counts");
  recent_ = nullptr;
  by_slot_.push_back({range, first, is_single});
  starts_.Insert(first);
  starts_.Insert(next_);
  if (is_single) used_.Insert(first);
}

void Blocks::Add(Range block, bool is_used) {
  const Region& region = *(by_slot_.end() - 1);
  const Node slot = region.first + (block.begin - region.range.begin) / kSlotBytes;
  starts_.Insert(slot);
  if (is_used) used_.Insert(slot);
  for (Node group = slot / kGroup + 1; group * kGroup < slot + block.bytes() / kSlotBytes; ++group)
    back_[group] = static_cast<std::uint32_t>(group * kGroup - slot);
}

void Blocks::Seal() {
  recent_ = nullptr;
  by_address_ = MappedVector<Region>(by_slot_.size());
  std::ranges::partial_sort_copy(
      by_slot_, by_address_, {}, [](const Region& each) { return each.range.begin; },
      [](const Region& each) { return each.range.begin; });
}

Node Blocks::SlotAt(Address address) const {
  if (by_address_.empty() || address < by_address_[0].range.begin ||
      address >= (by_address_.end() - 1)->range.end)
    return kNoNode;
  if (recent_ == nullptr || !recent_->range.Contains(address)) {
    recent_ =
        std::ranges::upper_bound(by_address_, address, {}, [](const Region& each) { return each.range.end; });
    if (!recent_->range.Contains(address)) return kNoNode;
  }
  return recent_->first + (recent_->is_single ? 0 : (address - recent_->range.begin) / kSlotBytes);
}

Node Blocks::Approach(Address address) const {
  const Node slot = SlotAt(address);
  if (slot != kNoNode) starts_.Prefetch(slot), used_.Prefetch(slot);
  return slot;
}

std::optional<Blocks::Hit> Blocks::Find(Address address) const {
  Node slot = SlotAt(address);
  if (slot == kNoNode) return std::nullopt;
  while (slot % kGroup != 0 && !starts_.Contains(slot)) --slot;
  if (!starts_.Contains(slot)) slot -= back_[slot / kGroup];
  const Address start = recent_->range.begin + (slot - recent_->first) * kSlotBytes + header_;
  return Hit{used_.Contains(slot) && address >= start ? slot : kNoNode, address - start};
}

const Blocks::Region& Blocks::RegionOf(Node slot) const {
  if (recent_ == nullptr || recent_->is_single ||
      slot - recent_->first >= recent_->range.bytes() / kSlotBytes)
    recent_ = std::ranges::upper_bound(by_slot_, slot, {}, &Region::first) - 1;
  return *recent_;
}

Address Blocks::StartOf(Node slot) const {
  const Region& region = RegionOf(slot);
  return region.range.begin + (slot - region.first) * kSlotBytes + header_;
}

Range Blocks::ExtentOf(Node slot) const {
  const Region& region = RegionOf(slot);
  if (region.is_single) return region.range;
  return {region.range.begin + (slot - region.first) * kSlotBytes,
          region.range.begin + (starts_.Next(slot + 1) - region.first) * kSlotBytes};
}

}  // namespace heapcensus::native
