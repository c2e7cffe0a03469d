#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace heapcensus::hprof {

/// Told what is being done, and which part of it is over, from 0 to 1. It may throw.
using Progress = std::function<void(std::string_view activity, double part)>;

/// Some bytes of a dump, by their offsets.
struct Stretch {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct DumpBytes {
  std::string_view all;
  /// The dump's own file; then, after gaps, the parts that a JVM has not joined to it.
  std::vector<Stretch> files = {{0, all.size()}};
};

/// A dump and its parts, mapped into memory one after the other.
class DumpFile {
 public:
  /// Throws a Failure.
  DumpFile(const std::vector<Descriptor>& files, std::string_view name);
  DumpFile(DumpFile&&) = delete;
  ~DumpFile();

  const DumpBytes& bytes() const { return bytes_; }

 private:
  DumpBytes bytes_{{}, {}};
};

}  // namespace heapcensus::hprof
