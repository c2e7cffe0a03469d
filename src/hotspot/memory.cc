#include "hotspot/memory.h"

#include "base/descriptor.h"
#include "base/failure.h"
#include "system/pipe.h"

namespace heapcensus::hotspot {

void Mismatch(std::string_view what) {
  throw Failure(StatusCode::kUnavailable, "this JVM's memory is not laid out as expected: {}", what);
}

std::optional<Address> CheckedReader::TryLoad(Address address) const {
  Address value = 0;
  const bool is_read = write(pipe_.write_end.get(), Pointer(address), sizeof value) == sizeof value &&
                       read(pipe_.read_end.get(), &value, sizeof value) == sizeof value;
  return is_read ? std::optional(value) : std::nullopt;
}

Address CheckedLoad(Address address) {
  const std::optional<Address> value = CheckedReader().TryLoad(address);
  if (!value) Mismatch("a pointer leads nowhere");
  return *value;
}

}  // namespace heapcensus::hotspot
