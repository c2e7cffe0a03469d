#pragma once

#include <vector>

#include "hotspot/references.h"
#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// The JVM's record of a platform thread; 0 unless it runs. Throws a Failure on another JVM.
Address RecordOfThread(JNIEnv& jni, jobject thread);

/// The JVM's own records of its threads. Use it at a safepoint, or in the helper.
class JavaThreads {
 public:
  /// Throws a Failure if the JVM does not describe them.
  explicit JavaThreads(const VmStructs& vm);

  std::vector<Address> All() const;
  /// The Thread object; 0 while the thread is attaching.
  Address Object(Address thread, const References& references) const {
    return Oop(thread + object_, references);
  }
  /// The virtual thread that is mounted on it, or else the same as Object.
  Address Mounted(Address thread, const References& references) const {
    return Oop(thread + mounted_, references);
  }
  /// The parts of the threads' allocation buffers that hold no objects yet, in ascending order.
  std::vector<Range> UnusedBuffers() const;

 private:
  Address Oop(Address slot, const References& references) const;

  bool linked_ = false;  // JDK 8 and 11 link their threads; later JDKs have an array.
  Address first_ = 0;
  Address next_or_array_ = 0;
  Address length_ = 0;
  Address object_ = 0;
  Address mounted_ = 0;
  bool through_handles_ = false;
  Address buffer_top_ = 0;
  Address buffer_end_ = 0;
  Address buffer_reserve_bytes_ = 0;
};

}  // namespace heapcensus::hotspot
