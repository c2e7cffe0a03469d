#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"
#include "heapcensus/report.h"
#include "jvmti/handles.h"

namespace heapcensus {

struct HeapUsage {
  std::uint64_t used_bytes = 0;  ///< Garbage included.
  std::uint64_t committed_bytes = 0;
  std::uint64_t max_bytes = 0;

  /// Then even a small allocation of ours could fail, and set off the JVM's flags for that.
  bool is_nearly_full() const {
    constexpr std::uint64_t kTwoRegions = 2 << 20;
    return used_bytes + std::max(max_bytes / 50, kTwoRegions) > max_bytes;
  }
};

/// Neither pauses the JVM nor allocates in its heap.
HeapUsage ReadHeapUsage(Jvm jvm, jvmtiEnv& env);

/// All but the collector, which JVMTI does not tell.
JvmIdentity ReadJvmIdentity(jvmtiEnv& env);

}  // namespace heapcensus
