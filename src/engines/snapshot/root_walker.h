#pragma once

#include <cstddef>
#include <functional>

#include "driver/budget.h"
#include "hotspot/heap_reader.h"
#include "hotspot/library_image.h"
#include "jvmti/handles.h"

namespace heapcensus::snapshot {

/// One callback of FollowReferences.
struct ReportedReference {
  jvmtiHeapReferenceKind kind;
  hotspot::ReportedRoot object;
  bool has_referrer;
};

/// Gets a safepoint, and the JVM's roots, from FollowReferences.
///
/// HotSpot rebuilds nothing for a walk that asks only for tagged objects. So the oldest threads carry a tag,
/// which makes the walk's very first object a callback, and the helper then lifts the filter in its own copy
/// of the JVM.
class RootWalker {
 public:
  RootWalker(JavaVM& vm, bool walks_rebuild_objects);

  /// Call this before Walk; it may be long before. Returns the number of threads.
  std::size_t TagOldestThreads(JNIEnv& jni) const;

  /// `see` runs on the JVM's own thread while the application is stopped, and returns JVMTI's visit flags.
  /// Throws what it threw.
  void Walk(Budget& budget, const std::function<jint(const ReportedReference&)>& see) const;

  /// In the helper: makes the rest of such a walk report everything.
  void ShowAll(const hotspot::LibraryImage& library) const;

  jvmtiEnv& env() const { return *env_; }

 private:
  OwnedEnv env_;
  bool walks_rebuild_objects_;
  jvmtiHeapCallbacks callbacks_{};
};

}  // namespace heapcensus::snapshot
