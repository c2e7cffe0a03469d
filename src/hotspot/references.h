#pragma once

#include <cstdint>

#include "hotspot/memory.h"
#include "hotspot/zgc/z_heap.h"

namespace heapcensus::hotspot {

/// The one place that turns a stored reference into an object's address. Null gives 0.
struct References {
  bool narrow = false;  ///< Fields and array elements take 4 bytes.
  Address base = 0;
  unsigned shift = 0;
  bool may_be_forwarded = false;  ///< Shenandoah moves objects while the application runs.

  // These three are for ZGC, and change with each of its cycles.
  const ZHeap* coloured = nullptr;
  Address bad_bits = 0;
  unsigned wide_shift = 0;

  std::uint32_t field_bytes() const { return narrow ? 4 : 8; }

  /// A field, or an array's element.
  Address InField(Address slot) const { return narrow ? Narrow(slot) : Wide(slot); }
  /// One of the JVM's own slots outside the heap.
  Address Wide(Address slot) const { return Decode(Load(slot)); }
  Address Decode(Address value) const {
    return (value & bad_bits) == 0 ? value >> wide_shift : coloured->Heal(value);
  }
  /// A slot of a thread's, which the JVM has brought up to date. Only a compiled frame has narrow ones.
  Address OfThread(Address slot) const {
    return coloured != nullptr && coloured->is_generational() ? Load(slot) : Wide(slot);
  }
  Address Narrow(Address slot) const {
    const Address value = Load<std::uint32_t>(slot);
    return value == 0 ? 0 : base + (value << shift);
  }
  /// A JNI reference of any kind.
  Address InHandle(const void* handle) const {
    constexpr Address kKindBits = 0b11;
    const auto slot = reinterpret_cast<Address>(handle);
    return (slot & kKindBits) == 0 ? OfThread(slot) : Wide(slot & ~kKindBits);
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
    if (!narrow) return Store(slot, coloured != nullptr && target != 0 ? coloured->Coloured(target) : target);
    Store(slot, static_cast<std::uint32_t>(target == 0 ? 0 : (target - base) >> shift));
  }
};

}  // namespace heapcensus::hotspot
