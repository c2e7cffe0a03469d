#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// The memory in use, as the JVM's counters have it. It sets them at each collection, so before the first
/// there is nothing; nor is there with -XX:-UsePerfData. Safe in the JVM's own process, even during a pause.
class Gauges {
 public:
  Gauges() = default;
  explicit Gauges(const VmStructs& vm);

  std::optional<std::uint64_t> MetaspaceBytes() const { return Sum(metaspace_); }
  /// Right only at the end of a collection that stops the application.
  std::optional<std::uint64_t> HeapBytes() const { return Sum(spaces_); }

 private:
  static std::optional<std::uint64_t> Sum(const std::vector<Address>& counters);

  std::vector<Address> metaspace_;
  std::vector<Address> spaces_;
};

}  // namespace heapcensus::hotspot
