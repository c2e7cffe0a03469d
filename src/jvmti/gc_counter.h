#pragma once

#include <optional>
#include <vector>

#include "jvmti/handles.h"

namespace heapcensus {

/// Counts finished collections. JVMTI tells of pauses, and a concurrent cycle has several before it frees
/// anything, so this asks the JVM's management beans. For the thread that made it.
class GcCounter {
 public:
  /// Allocates in the Java heap; nothing else here does.
  explicit GcCounter(JNIEnv& jni);

  /// Nothing if the JVM has no java.management module.
  std::optional<std::int64_t> Count() const;
  /// Then a collection ends without a pause, and only asking again and again finds its end.
  bool is_concurrent() const { return concurrent_; }

 private:
  void FindCollectors();

  JNIEnv& jni_;
  GlobalRefs held_;
  std::vector<jobject> collectors_;
  jmethodID count_ = nullptr;
  bool concurrent_ = false;
};

}  // namespace heapcensus
