#pragma once

#include <cstdint>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// The one place that turns a stored reference into an object's address. Null gives 0.
struct References {
  bool narrow = false;  ///< Fields and array elements take 4 bytes.
  Address base = 0;
  unsigned shift = 0;
  bool may_be_forwarded = false;  ///< Shenandoah moves objects while the application runs.

  std::uint32_t field_bytes() const { return narrow ? 4 : 8; }

  /// A field, or an array's element.
  Address InField(Address slot) const { return narrow ? Narrow(slot) : Wide(slot); }
  /// A slot outside the heap. Only a compiled frame has narrow ones.
  static Address Wide(Address slot) { return Load(slot); }
  Address Narrow(Address slot) const {
    const Address value = Load<std::uint32_t>(slot);
    return value == 0 ? 0 : base + (value << shift);
  }
  /// A JNI reference of any kind.
  static Address InHandle(const void* handle) {
    constexpr Address kKindBits = 0b11;
    return Wide(reinterpret_cast<Address>(handle) & ~kKindBits);
  }

  /// Where the object at `address` has been moved to, or else `address`.
  static Address Forwardee(Address address) {
    // JVMTI marks the headers that it visits with the same two bits, and no address.
    constexpr Address kForwarded = 0b11;
    const Address header = Load(address);
    return (header & kForwarded) != kForwarded || header == kForwarded ? address : header - kForwarded;
  }

  /// Only the helper may do this, in its own copy of the heap.
  void StoreInField(Address slot, Address target) const {
    if (!narrow) return Store(slot, target);
    Store(slot, static_cast<std::uint32_t>(target == 0 ? 0 : (target - base) >> shift));
  }
};

}  // namespace heapcensus::hotspot
