#pragma once

#include <cstdint>
#include <cstring>

namespace heapcensus {

using Address = std::uintptr_t;
inline constexpr Address kWord = sizeof(Address);

inline void* Pointer(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T = Address>
T Load(Address address) {
  T value;
  std::memcpy(&value, Pointer(address), sizeof value);
  return value;
}

/// `alignment` is a power of two.
constexpr Address AlignDown(Address value, Address alignment) { return value & ~(alignment - 1); }
constexpr Address AlignUp(Address value, Address alignment) {
  return AlignDown(value + alignment - 1, alignment);
}

/// Never below 0.
constexpr std::uint64_t Minus(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : 0; }

struct Range {
  Address begin = 0;
  Address end = 0;

  Address bytes() const { return end - begin; }
  bool Contains(Address address) const { return address - begin < bytes(); }
};

}  // namespace heapcensus
