#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// ZGC's heap, with one generation or two: its pages, and its references, which have a colour and may still
/// lead to where an object was before it moved.
class ZHeap {
 public:
  /// Pages start at multiples of this.
  static constexpr Address kGranuleBytes = 2 << 20;

  /// Throws a Failure if the JVM does not describe it.
  explicit ZHeap(const VmStructs& vm);
  static bool IsGenerational(const VmStructs& vm);

  // These are safe in the JVM's own process.
  bool is_generational() const { return generational_; }
  std::uint64_t UsedBytes() const;
  /// Where objects are read now. With one generation there are three views, which take turns.
  Range View() const;
  /// At a safepoint: whether every object has arrived where the collector wants it. Until then, the JVM's
  /// code would move objects in the helper too, and a single generation goes on moving them during the pause.
  bool IsSettled() const;

  // These are for the helper, since the collector frees its records at any time.
  /// From each page's start to its top, in ascending order.
  std::vector<Range> Pages() const;
  /// A reference with none of these bits leads to `reference >> Shift()`.
  Address BadBits() const;
  unsigned Shift() const;
  /// For any other.
  Address Heal(Address reference) const;
  Address Coloured(Address object) const;
  /// For a reference in a stack chunk. Until a collector has been there, it lacks the chunk's `colour`.
  Address ColouredInChunk(Address reference, Address colour) const;

 private:
  struct Table {
    Address map = 0;
    Address granules = 0;

    Address At(Address offset) const {
      return offset / kGranuleBytes < granules ? Load(map + offset / kGranuleBytes * kWord) : 0;
    }
  };

  Address Forward(Address offset, const Table& table) const;

  bool generational_;
  Address offset_mask_ = 0;
  Address reserved_bytes_ = 0;
  Table pages_;
  std::array<Table, 2> forwardings_;  // Young, old.
  // The addresses of the collector's variables.
  Address good_ = 0;
  Address weak_bad_ = 0;
  Address phase_ = 0;
  std::vector<Address> used_;
  // Offsets within its structures.
  Address page_start_ = 0;
  Address page_top_ = 0;
  Address forwarding_start_ = 0;
  Address forwarding_shift_ = 0;
  Address forwarding_length_ = 0;
  Address forwarding_users_ = 0;
  Address forwarding_bytes_ = 0;
};

}  // namespace heapcensus::hotspot
