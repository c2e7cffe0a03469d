#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/budget.h"
#include "heapcensus/occasion.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// The stacks of the platform threads at one moment, as JVMTI gives them. Taking them needs few calls into
/// the JVM, which matters when each call may have to wait for a full collection.
class ThreadStacks {
 public:
  struct Identity {
    std::string name;
    bool daemon = false;
  };

  /// Where the names come from.
  struct Namer {
    std::function<StackFrame(const jvmtiFrameInfo&)> frame;  ///< Without a method if that is gone.
    std::function<Identity(jthread)> thread;
    std::function<bool(jthread, jthread)> same;
  };

  /// `failing` may be null; otherwise it comes first and is marked, even if it is a virtual thread. Leaves a
  /// local reference to each thread in `frame`. Throws a Failure unless the budget has room.
  ThreadStacks(jvmtiEnv& env, LocalFrame& frame, jthread failing, Budget& budget);

  /// How many frames of each thread fit into `share` of the budget, which this sets aside for them. If that
  /// is too few for some, `report` gets a warning.
  std::size_t AffordDepth(double share, Budget& budget, Report& report) const;

  /// The failing thread is listed whole, whatever `depth` is.
  std::vector<ThreadRow> Describe(std::size_t depth, const Namer& namer) const;

  std::vector<jobject> Handles() const;

 private:
  VmBuffer<jvmtiStackInfo> all_;
  std::size_t depth_taken_;
  std::vector<jvmtiFrameInfo> failing_frames_;
  std::optional<jvmtiStackInfo> failing_;
};

/// The frames of all platform threads, with inlined methods counted apart.
std::uint64_t CountFrames(JNIEnv& jni, jvmtiEnv& env, Budget& budget);

}  // namespace heapcensus
