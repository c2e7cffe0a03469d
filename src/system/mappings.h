#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"

namespace heapcensus {

/// A line of /proc/self/maps.
struct Mapping : Range {
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  bool is_shared = false;
  bool is_writable = false;
  bool is_readable = false;
  std::string name;  ///< A path, or such as `[stack]`, or empty.

  bool is_anonymous() const { return inode == 0 && !name.starts_with("[v"); }
};

/// In ascending order. Throws a Failure if /proc cannot be read.
std::vector<Mapping> OwnMappings();

/// A descriptor of this process for the file of that mapping, or -1.
int DescriptorOf(const Mapping& mapping);

}  // namespace heapcensus
