#pragma once

#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/mapped_memory.h"
#include "system/mappings.h"

namespace heapcensus::native {

enum class Part : std::uint8_t {
  kHeap,
  kCode,
  kSharedClasses,
  kLibraries,
  kFiles,
  kGcTables,
  kMetaspace,
  kStacks,
  kMalloc
};

/// Asks the kernel which of this process's pages are resident. It reads none of them, and holds no lock for
/// long.
class PageTable {
 public:
  /// Throws a Failure if the kernel does not tell.
  PageTable();

  void ForEachResident(Range range, const std::function<void(Address page)>& visit) const;
  /// Of the pages that start within it.
  std::uint64_t ResidentBytes(Range range) const;

 private:
  Descriptor file_;
};

/// This process's mappings, and what each stretch of them is used for. The first claim to an address stands.
class AddressSpace {
 public:
  const std::vector<Mapping>& mappings() const { return mappings_; }
  /// Null if there is none.
  const Mapping* MappingAt(Address address) const;
  bool CanRead(Address address) const {
    return MappingAt(address) != nullptr && MappingAt(address)->is_readable;
  }

  void Claim(Range range, Part part);
  /// Whether all of it is anonymous memory that nobody has claimed, readable or not.
  bool IsFree(Range range) const;
  /// The readable stretches of a part, or else of the anonymous memory that nobody has claimed.
  std::vector<Range> RangesOf(std::optional<Part> part) const;

 private:
  std::vector<Mapping> mappings_ = OwnMappings();
  std::map<Address, std::pair<Address, Part>> claims_;  // By their beginnings, with their ends.
};

/// Which pages of some ranges were resident at one moment, in a bit each.
class Residency {
 public:
  /// `ranges` are whole pages, in ascending order.
  explicit Residency(std::vector<Range> ranges);

  bool Has(Address address) const;
  std::uint64_t BytesIn(Range range) const;
  /// With each resident page's part of the range. Reading the others would find zeros, and cost page tables.
  template <class Visit>
  void ForEachIn(Range range, Visit visit) const {
    for (Address page = AlignDown(range.begin, page_bytes_); page < range.end; page += page_bytes_) {
      if (Has(page)) visit(Range{std::max(page, range.begin), std::min(page + page_bytes_, range.end)});
    }
  }

 private:
  const Address page_bytes_ = PageBytes();
  const int page_shift_ = std::countr_zero(page_bytes_);
  std::vector<Range> ranges_;
  std::vector<std::size_t> first_bits_;
  MappedVector<std::uint8_t> bits_;
  mutable std::size_t recent_ = 0;
};

}  // namespace heapcensus::native
