#pragma once

#include <cstdint>

namespace heapcensus {

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  void Add(std::uint64_t object_bytes) {
    ++count;
    bytes += object_bytes;
  }

  void operator+=(const Tally& other) {
    count += other.count;
    bytes += other.bytes;
  }
};

}  // namespace heapcensus
