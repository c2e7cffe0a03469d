#include "native/address_space.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/failure.h"

namespace heapcensus::native {

PageTable::PageTable() : file_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) {
  if (!file_.valid())
    throw Failure(StatusCode::kUnavailable, "/proc/self/pagemap cannot be read ({})", ErrnoText(errno));
}

void PageTable::ForEachResident(Range range, const std::function<void(Address)>& visit) const {
  const Address page = PageBytes();
  std::array<std::uint64_t, 2048> entries{};
  for (Address at = AlignUp(range.begin, page); at < range.end;) {
    const std::size_t wanted = std::min<std::size_t>(entries.size(), (range.end - at + page - 1) / page);
    const ssize_t length = pread(file_.get(), entries.data(), wanted * 8, static_cast<off_t>(at / page * 8));
    if (length <= 0) return;  // It is the kernel's own page, past the process's addresses.
    for (std::size_t i = 0; i < static_cast<std::size_t>(length) / 8; ++i, at += page) {
      if (entries[i] >> 63 != 0) visit(at);
    }
  }
}

std::uint64_t PageTable::ResidentBytes(Range range) const {
  std::uint64_t pages = 0;
  ForEachResident(range, [&](Address /*page*/) { ++pages; });
  return pages * PageBytes();
}

const Mapping* AddressSpace::MappingAt(Address address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->Contains(address) ? &*found : nullptr;
}

void AddressSpace::Claim(Range range, Part part) {
  range = {AlignDown(range.begin, PageBytes()), AlignUp(range.end, PageBytes())};
  auto next = claims_.upper_bound(range.begin);
  if (next != claims_.begin()) range.begin = std::max(range.begin, std::prev(next)->second.first);
  for (; next != claims_.end() && next->first < range.end; range.begin = (next++)->second.first) {
    if (range.begin < next->first) claims_[range.begin] = {next->first, part};
  }
  if (range.begin < range.end) claims_[range.begin] = {range.end, part};
}

bool AddressSpace::IsFree(Range range) const {
  for (Address at = range.begin; at < range.end; at = MappingAt(at)->end) {
    if (MappingAt(at) == nullptr || !MappingAt(at)->is_anonymous()) return false;
  }
  const auto next = claims_.lower_bound(range.end);
  return next == claims_.begin() || std::prev(next)->second.first <= range.begin;
}

std::vector<Range> AddressSpace::RangesOf(std::optional<Part> part) const {
  std::vector<Range> ranges;
  const auto add = [&](Address begin, Address end) {
    if (begin >= end) return;
    if (!ranges.empty() && ranges.back().end == begin) begin = ranges.back().begin, ranges.pop_back();
    ranges.push_back({begin, end});
  };
  auto claim = claims_.begin();
  for (const Mapping& mapping : mappings_) {
    if (!mapping.is_readable || (!part && !mapping.is_anonymous())) continue;
    while (claim != claims_.end() && claim->second.first <= mapping.begin) ++claim;
    Address free = mapping.begin;
    for (auto each = claim; each != claims_.end() && each->first < mapping.end;
         free = (each++)->second.first) {
      if (!part) add(free, each->first);
      if (part == each->second.second)
        add(std::max(each->first, mapping.begin), std::min(each->second.first, mapping.end));
    }
    if (!part) add(free, mapping.end);
  }
  return ranges;
}

Residency::Residency(std::vector<Range> ranges) : ranges_(std::move(ranges)), first_bits_{0} {
  for (const Range& range : ranges_) first_bits_.push_back(first_bits_.back() + range.bytes() / page_bytes_);
  bits_ = MappedVector<std::uint8_t>(first_bits_.back() / 8 + 1);
  const PageTable table;
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    table.ForEachResident(ranges_[i], [&](Address page) {
      const std::size_t bit = first_bits_[i] + ((page - ranges_[i].begin) >> page_shift_);
      bits_[bit / 8] |= static_cast<std::uint8_t>(1U << (bit % 8));
    });
  }
}

bool Residency::Has(Address address) const {
  if (recent_ == ranges_.size() || !ranges_[recent_].Contains(address)) {
    recent_ = static_cast<std::size_t>(std::ranges::upper_bound(ranges_, address, {}, &Range::end) -
                                       ranges_.begin());
    if (recent_ == ranges_.size() || !ranges_[recent_].Contains(address)) return false;
  }
  const std::size_t bit = first_bits_[recent_] + ((address - ranges_[recent_].begin) >> page_shift_);
  return (bits_[bit / 8] >> (bit % 8) & 1) != 0;
}

std::uint64_t Residency::BytesIn(Range range) const {
  std::uint64_t bytes = 0;
  if (range.begin < range.end) ForEachIn(range, [&](Range piece) { bytes += piece.bytes(); });
  return bytes;
}

}  // namespace heapcensus::native
