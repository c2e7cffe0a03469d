#pragma once

#include <jni.h>

#include <atomic>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// Whenever HotSpot makes a thread, it seeds the one random number of its allocation sampler with that
/// thread's address. A program with a thread for each task reuses a few addresses, so the sampler picks the
/// same allocations of every task, or none. This gives a new thread a first gap, and the JVM a seed, that are
/// random.
///
/// No table names those two words. They are written only once the JVM's number has been seen to follow from
/// the address of the thread's word, which proves both.
class SamplerSeeds {
 public:
  /// Throws a Failure if the JVM is not HotSpot.
  explicit SamplerSeeds(JavaVM& vm);

  /// On a platform thread that has just started, which is `thread`.
  void Reseed(JNIEnv& jni, jobject thread, double interval_bytes);

 private:
  Address FindNumber(Address sampler) const;

  Range data_;
  Address sampler_in_thread_;
  std::atomic<int> searches_ = 0;
  std::atomic<Address> number_ = 0;
};

}  // namespace heapcensus::hotspot
