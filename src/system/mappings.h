#pragma once

#include <cstdint>
#include <vector>

namespace heapcensus {

/// A line of /proc/self/maps.
struct Mapping {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  bool is_shared = false;
  bool is_writable = false;
};

/// In ascending order. Throws a Failure if /proc cannot be read.
std::vector<Mapping> OwnMappings();

/// A descriptor of this process for the file of that mapping, or -1.
int DescriptorOf(const Mapping& mapping);

}  // namespace heapcensus
