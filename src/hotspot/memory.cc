#include "hotspot/memory.h"

#include "base/descriptor.h"
#include "base/failure.h"
#include "system/pipe.h"

namespace heapcensus::hotspot {

void Mismatch(std::string_view what) {
  throw Failure(StatusCode::kUnavailable, "this JVM's memory is not laid out as expected: {}", what);
}

Address CheckedLoad(Address address) {
  // The kernel answers a bad address with an error.
  const Pipe pipe = OpenPipe();
  Address value = 0;
  if (write(pipe.write_end.get(), Pointer(address), sizeof value) != sizeof value ||
      read(pipe.read_end.get(), &value, sizeof value) != sizeof value) {
    Mismatch("a pointer leads nowhere");
  }
  return value;
}

}  // namespace heapcensus::hotspot
