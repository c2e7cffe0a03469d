#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "system/pipe.h"

namespace heapcensus::hotspot {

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

/// Throws the Failure for a JVM that is not as heapcensus pictures it.
[[noreturn]] void Mismatch(std::string_view what);

/// Reads where the JVM may have freed the memory. The kernel answers a bad address with an error.
class CheckedReader {
 public:
  std::optional<Address> TryLoad(Address address) const;

 private:
  Pipe pipe_ = OpenPipe();
};

/// For following pointers in the JVM's own process: a Mismatch instead of a crash. Costs system calls.
Address CheckedLoad(Address address);

template <class T>
void Store(Address address, T value) {
  std::memcpy(Pointer(address), &value, sizeof value);
}

/// `alignment` is a power of two.
constexpr Address AlignDown(Address value, Address alignment) { return value & ~(alignment - 1); }
constexpr Address AlignUp(Address value, Address alignment) {
  return AlignDown(value + alignment - 1, alignment);
}

struct Range {
  Address begin = 0;
  Address end = 0;

  Address bytes() const { return end - begin; }
  bool Contains(Address address) const { return address - begin < bytes(); }
};

}  // namespace heapcensus::hotspot
