#pragma once

#include <jni.h>

#include <optional>
#include <span>
#include <vector>

#include "base/clock.h"
#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// Watches for threads that keep the collector waiting in a JNI critical section, as zlib's callers do.
///
/// To rebuild optimised-away objects, HotSpot stops all other threads and then allocates. If that needs a
/// collection while a stopped thread is in such a section, the JVM hangs for good.
class CriticalSections {
 public:
  /// `threads` are all platform threads, and `array` is any primitive array. Only the thread that makes this
  /// may use it.
  CriticalSections(JNIEnv& jni, std::span<const jobject> threads, jarray array);

  /// Looks at the threads again and again for that long. False as soon as one is in a section.
  bool StayClosed(std::span<const jobject> threads, Millis time) const;

 private:
  std::vector<Address> RecordsOf(std::span<const jobject> threads) const;

  JNIEnv& jni_;
  CheckedReader reader_;                    // A thread may end at any time.
  std::optional<Address> depth_in_thread_;  // Absent for a collector that pins the arrays instead.
};

}  // namespace heapcensus::hotspot
