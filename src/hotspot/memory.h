#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "system/pipe.h"

namespace heapcensus::hotspot {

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

}  // namespace heapcensus::hotspot
