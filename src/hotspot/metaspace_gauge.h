#pragma once

#include <cstdint>
#include <optional>

#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// The metaspace in use, as the JVM's counters have it. It sets them at each collection, so before the first
/// there is nothing; nor is there with -XX:-UsePerfData. Safe in the JVM's own process.
class MetaspaceGauge {
 public:
  MetaspaceGauge() = default;
  explicit MetaspaceGauge(const VmStructs& vm);

  std::optional<std::uint64_t> UsedBytes() const {
    return counter_ == 0 || Load(counter_) == 0 ? std::nullopt : std::optional(Load(counter_));
  }

 private:
  Address counter_ = 0;
};

}  // namespace heapcensus::hotspot
