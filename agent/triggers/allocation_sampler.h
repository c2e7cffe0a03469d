#pragma once

#include <atomic>
#include <memory>

#include "agent/requests/agent_context.h"
#include "hotspot/sampler_seeds.h"
#include "jvmti/handles.h"

namespace heapcensus::agent {

/// Has the JVM sample allocations, and enters them in the context's book.
class AllocationSampler {
 public:
  AllocationSampler(JavaVM& vm, AgentContext& context) : vm_(vm), context_(context) {}

  /// The JVM must have started. Throws a Failure if it cannot sample.
  void Arm(const std::shared_ptr<ArmedRequest>& armed, bool from_launch);

 private:
  void Stop();
  void OnSample(JNIEnv& jni, jobject object, jlong size);
  SampleBook::Tools ToolsFor(JNIEnv& jni) const;

  JavaVM& vm_;
  AgentContext& context_;
  jvmtiEnv* env_ = nullptr;
  std::optional<hotspot::SamplerSeeds> seeds_;
  std::atomic<double> interval_bytes_ = 0;
};

}  // namespace heapcensus::agent
