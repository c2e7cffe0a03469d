#pragma once

#include <jvmti.h>

#include <optional>
#include <vector>

#include "base/clock.h"
#include "hotspot/memory.h"
#include "jvmti/handles.h"

namespace heapcensus::hotspot {

/// Watches for threads that keep the collector waiting in a JNI critical section, as zlib's callers do.
///
/// To rebuild optimised-away objects, HotSpot stops all other threads and then allocates. If that needs a
/// collection while a stopped thread is in such a section, the JVM hangs for good.
class CriticalSections {
 public:
  /// `array` is any primitive array. Only the thread that makes this may use it.
  CriticalSections(Jvm jvm, jvmtiEnv& env, jarray array);

  /// False for a collector that pins the arrays instead.
  bool hold_back_collections() const { return depth_in_thread_.has_value(); }

  /// Looks at all threads again and again for that long. False as soon as one is in a section.
  bool StayClosed(Millis time) const;

 private:
  std::vector<Address> Threads() const;

  Jvm jvm_;
  jvmtiEnv& env_;
  CheckedReader reader_;  // A thread may end at any time.
  std::optional<Address> depth_in_thread_;
};

}  // namespace heapcensus::hotspot
