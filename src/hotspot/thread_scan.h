#pragma once

#include <functional>
#include <optional>

#include "hotspot/frames.h"
#include "hotspot/library_image.h"

namespace heapcensus::hotspot {

/// Has the JVM list what a thread holds, as it does for its collector: `JavaThread::oops_do`. That covers its
/// handles, its pending exception, its monitors, all its frames, and the arguments and results that are on
/// their way between frames. JVMTI reports only some of those.
///
/// It is a virtual function, which no table names. But it is the only one that takes the address of the
/// thread's `_exception_oop`, and that field is named. From JDK 16 it has two halves, which stand side by
/// side among the virtual functions.
class ThreadScan {
 public:
  /// Throws a Failure if the JVM does not describe its threads.
  explicit ThreadScan(const VmStructs& vm);

  /// For the helper only. `plain_thread` is the JVM's record of an application's thread. False if the
  /// function is not found, as with an unknown compiler.
  bool Find(Address plain_thread, const LibraryImage& library);

  /// After Find, and inside the JVM's walk, since it runs the JVM's code. A slot may hold null.
  std::vector<FrameSlot> SlotsOf(Address thread) const;

 private:
  int jdk_;
  Address exception_;
  Address function_ = 0;  // Its offset in the table of virtual functions.
};

}  // namespace heapcensus::hotspot
