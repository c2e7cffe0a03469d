#pragma once

#include <atomic>
#include <memory>

#include "agent/requests/desk.h"
#include "jvmti/handles.h"

namespace heapcensus::agent {

/// Has the JVM sample allocations, and enters them in the desk's book.
class AllocationSampler {
 public:
  AllocationSampler(JavaVM& vm, Desk& desk) : vm_(vm), desk_(desk) {}

  /// The JVM must have started. Throws a Failure if it cannot sample.
  void Arm(const std::shared_ptr<ArmedRequest>& armed, bool from_launch);

 private:
  void Stop();
  void OnSample(JNIEnv& jni, jobject object, jlong size);
  SampleBook::Tools ToolsFor(JNIEnv& jni) const;

  JavaVM& vm_;
  Desk& desk_;
  jvmtiEnv* env_ = nullptr;
  std::atomic<double> interval_bytes_ = 0;
};

}  // namespace heapcensus::agent
