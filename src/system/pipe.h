#pragma once

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "base/descriptor.h"
#include "base/failure.h"

namespace heapcensus {

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

inline Pipe OpenPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Failure(StatusCode::kUnavailable, "no pipe could be made ({}); raise the limit on open files",
                  ErrnoText(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace heapcensus
