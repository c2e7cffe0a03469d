#include "agent/triggers/allocation_sampler.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "agent/jvm/events.h"
#include "base/failure.h"
#include "base/java_names.h"
#include "base/mapped_memory.h"
#include "jvmti/methods.h"
#include "system/throttle.h"

namespace heapcensus::agent {
namespace {

constexpr int kFirstJdkThatSamples = 11;
constexpr double kDefaultInterval = 512 << 10;
// Of a thread's processor time, at the default interval. Somebody who asks for more samples allows more.
constexpr double kShareOfTime = 0.005;
constexpr Millis kShortGap{0.5};

/// How one thread keeps to its share of time. A sample's chance depends only on those before it.
struct Pace {
  Clock::time_point last = {};
  double gap_ms = 1000;  // Between the JVM's samples. This and the next are moving means.
  double cost_ms = 0;
  Millis last_processor_time = {};
  std::minstd_rand random{static_cast<std::uint32_t>(Clock::now().time_since_epoch().count())};

  void NoteSample(Clock::time_point now) {
    Millis gap = std::min(Millis(now - std::exchange(last, now)), Millis(1000));
    // A server's threads mostly wait. Asking for how long takes a system call, so short gaps count whole.
    if (gap > kShortGap) {
      const Millis total = ProcessorTime(CLOCK_THREAD_CPUTIME_ID);
      gap = std::min(gap, total - std::exchange(last_processor_time, total));
    }
    gap_ms += (gap.count() - gap_ms) / 8;
  }
};

jvmtiCapabilities SamplingCapability() {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  return capabilities;
}

}  // namespace

void AllocationSampler::Arm(const std::shared_ptr<ArmedRequest>& armed, bool from_launch) {
  const auto changing = context_.triggers.LockChanges();
  const std::uint64_t interval = armed->request->track_bytes.value();
  if (interval == 0) return context_.triggers.Disarm(Slot::kTrack);

  jint version = 0;
  Check(NewEnv(vm_)->GetVersionNumber(&version), "GetVersionNumber");
  if ((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < kFirstJdkThatSamples)
    throw Failure(StatusCode::kUnavailable,
                  "track needs JDK 11 or later, since earlier ones cannot sample allocations; all else works "
                  "without it");
  if (env_ == nullptr) {
    jvmtiEventCallbacks callbacks{};
    callbacks.SampledObjectAlloc = [](jvmtiEnv* env, JNIEnv* jni, jthread /*thread*/, jobject object,
                                      jclass /*type*/, jlong size) {
      // A lost sample is not worth a line in the log.
      static_cast<void>(Guarded([&] { OwnerOf<AllocationSampler>(env).OnSample(*jni, object, size); }));
    };
    callbacks.ThreadStart = [](jvmtiEnv* env, JNIEnv* jni, jthread thread) {
      static_cast<void>(Guarded([&] {
        auto& self = OwnerOf<AllocationSampler>(env);
        if (self.seeds_) self.seeds_->Reseed(*jni, thread, self.interval_bytes_);
      }));
    };
    // On another JVM there is nothing to correct.
    static_cast<void>(Guarded([&] { seeds_.emplace(vm_); }));
    jvmtiCapabilities capabilities{};
    capabilities.can_get_source_file_name = 1;
    capabilities.can_get_line_numbers = 1;
    env_ = &NewEventEnv(vm_, this, callbacks, capabilities);
  }
  const jvmtiCapabilities sampling = SamplingCapability();
  const jvmtiError error = env_->AddCapabilities(&sampling);
  if (error == JVMTI_ERROR_NOT_AVAILABLE)
    throw Failure(StatusCode::kUnavailable,
                  "another agent, such as a profiler, has the JVM's one allocation sampler; turn its "
                  "allocation profiling off to use track");
  Check(error, "the capability to sample allocations");

  interval_bytes_ = static_cast<double>(interval);
  context_.samples.Open(interval, from_launch);
  context_.triggers.Arm(Slot::kTrack, armed, [this] { Stop(); });
  Check(env_->SetHeapSamplingInterval(static_cast<jint>(interval)), "SetHeapSamplingInterval");
  SetEvent(*env_, JVMTI_EVENT_THREAD_START, true);
  SetEvent(*env_, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true);
}

void AllocationSampler::Stop() {
  SetEvent(*env_, JVMTI_EVENT_THREAD_START, false);
  SetEvent(*env_, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
  // Another agent that starts to sample will expect the JVM's default.
  Check(env_->SetHeapSamplingInterval(static_cast<jint>(kDefaultInterval)), "SetHeapSamplingInterval");
  const jvmtiCapabilities sampling = SamplingCapability();
  Check(env_->RelinquishCapabilities(&sampling), "RelinquishCapabilities");
  context_.samples.Close(ToolsFor(AttachedJvm(vm_).jni));
  ReturnFreedMemory();
}

SampleBook::Tools AllocationSampler::ToolsFor(JNIEnv& jni) const {
  // The frames are this thread's own, so their classes cannot be unloaded meanwhile.
  return {
      [this, &jni](const SampleBook::RawFrame& raw) {
        return DescribeFrame(jni, *env_, {static_cast<jmethodID>(const_cast<void*>(raw.first)), raw.second});
      },
      [&jni](void* handle) { return jni.IsSameObject(static_cast<jobject>(handle), nullptr) == JNI_TRUE; },
      [&jni](void* handle) { jni.DeleteWeakGlobalRef(static_cast<jobject>(handle)); },
      [&jni](void* object) {
        jobject handle = jni.NewWeakGlobalRef(static_cast<jobject>(object));
        CheckJni(jni, "NewWeakGlobalRef");
        return handle;
      }};
}

void AllocationSampler::OnSample(JNIEnv& jni, jobject object, jlong size) {
  thread_local Pace pace;
  const Clock::time_point start = Clock::now();
  const double interval = interval_bytes_;

  const auto bytes = static_cast<double>(size);
  // A large object is rare, and has too much weight to leave to chance.
  const double affordable = kShareOfTime * std::max(kDefaultInterval / interval, 1.0) * pace.gap_ms *
                            std::max(bytes / interval, 1.0);
  // The gaps between samples are exponential, so this is the chance that the JVM samples such an object.
  const double jvms_chance = -std::expm1(-bytes / interval);
  const double chance = std::min({1.0, affordable >= pace.cost_ms ? 1 : affordable / pace.cost_ms,
                                  bytes / jvms_chance / std::max(context_.samples.least_bytes(), 1.0)});
  pace.NoteSample(start);
  if (!std::bernoulli_distribution(chance)(pace.random) || jni.ExceptionCheck() == JNI_TRUE) return;

  // Not on the stack, of which the application may have little left.
  std::vector<jvmtiFrameInfo> frames(kMaxFrames);
  jint count = 0;
  Check(env_->GetStackTrace(nullptr, 0, kMaxFrames, frames.data(), &count), "GetStackTrace");
  std::vector<SampleBook::RawFrame> raw(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < raw.size(); ++i) raw[i] = {frames[i].method, frames[i].location};

  context_.samples.Add({object, nullptr, bytes / jvms_chance / chance, {}}, raw, ToolsFor(jni));
  pace.cost_ms += (std::min(Since(start).count(), 0.1) - pace.cost_ms) / 64;
}

}  // namespace heapcensus::agent
