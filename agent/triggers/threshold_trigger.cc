#include "agent/triggers/threshold_trigger.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "agent/jvm/events.h"
#include "agent/jvm/threads.h"
#include "agent/requests/firing.h"
#include "base/text.h"
#include "report/phrases.h"

namespace heapcensus::agent {
namespace {

constexpr std::chrono::milliseconds kCyclePoll{10};

}  // namespace

void ThresholdTrigger::Check(Threshold threshold) const {
  const std::uint64_t largest = ReadHeapUsage(AttachedJvm(vm_), *NewEnv(vm_)).max_bytes;
  if (threshold.bytes < largest) return;
  throw Failure(StatusCode::kBadRequest,
                "a threshold of {} can never be reached, since the heap holds at most {}; lower it",
                ReadableBytes(threshold.bytes), ReadableBytes(largest));
}

void ThresholdTrigger::Arm(const std::shared_ptr<ArmedRequest>& armed) {
  const Threshold threshold = armed->request->threshold.value();
  if (threshold.is_none()) return context_.triggers.Disarm(Slot::kThreshold);
  Check(threshold);
  Start();
  context_.triggers.Arm(Slot::kThreshold, armed, [this] { Enable(false); });
  Enable(true);
}

void ThresholdTrigger::Start() {
  if (env_ != nullptr) return;
  bell_.emplace();
  // Without them, the watching thread's own look has to do.
  static_cast<void>(Guarded([&] { gauges_ = hotspot::Gauges(hotspot::VmStructs(vm_)); }));
  jvmtiEventCallbacks callbacks{};
  // Inside the pause, where next to nothing is allowed.
  callbacks.GarbageCollectionFinish = [](jvmtiEnv* env) {
    static_cast<void>(Guarded([&] {
      auto& self = OwnerOf<ThresholdTrigger>(env);
      self.bytes_after_pause_ = self.gauges_.HeapBytes().value_or(0);
      self.paused_ = true;
      self.bell_->Ring();
    }));
  };
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_garbage_collection_events = 1;
  jvmtiEnv& env = NewEventEnv(vm_, this, callbacks, capabilities);
  StartJavaThread(
      vm_, "heapcensus-threshold", [this](Jvm jvm) { count_ = counter_.emplace(jvm.jni).Count(); },
      [this](Jvm jvm) { Step(jvm); });
  env_ = &env;
}

void ThresholdTrigger::Enable(bool enabled) {
  SetEvent(*env_, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, enabled);
  bell_->Ring();
}

void ThresholdTrigger::Step(Jvm jvm) {
  bell_->Wait(polling_ ? kCyclePoll : kNoTimeLimit);
  const std::shared_ptr<ArmedRequest> armed =
      context_.routine.cancelled() ? nullptr : context_.triggers.Get(Slot::kThreshold);
  const bool paused = paused_.exchange(false);
  polling_ = armed && counter_->is_concurrent() && (polling_ || paused);
  if (!armed) return;
  if (std::exchange(watched_, armed) != armed) {
    above_ = false;
    if (!paused) count_ = counter_->Count();  // It went on while nothing was armed.
  }
  if (!paused && !polling_) return;
  const std::optional<std::int64_t> count = counter_->Count();
  if (count && std::exchange(count_, count) == count) return;
  HeapUsage heap = ReadHeapUsage(jvm, *env_);
  const std::uint64_t after_pause = bytes_after_pause_;
  if (after_pause != 0 && !counter_->is_concurrent())
    heap.used_bytes = std::min(heap.used_bytes, after_pause);
  Judge(armed, heap);
}

void ThresholdTrigger::Judge(const std::shared_ptr<ArmedRequest>& armed, HeapUsage heap) {
  const Threshold threshold = armed->request->threshold.value();
  const std::uint64_t limit =
      threshold.bytes +
      static_cast<std::uint64_t>(static_cast<double>(heap.max_bytes) * threshold.percent / 100);
  if (heap.used_bytes < limit) above_ = false;
  if (heap.used_bytes < limit || above_) return;
  if (reported_.lock() == armed && Since(last_report_) < armed->request->cooldown) return;
  above_ = true;
  reported_ = armed;
  last_report_ = Clock::now();
  Occasion occasion{Trigger::kThreshold,
                    fmt::format("{} in use after a collection, {} of the largest heap; the threshold is {}",
                                ReadableBytes(heap.used_bytes), Share(heap.used_bytes, heap.max_bytes),
                                ReadableBytes(limit))};
  occasion.used_bytes = heap.used_bytes;
  if (waiting_.exchange(true)) return;  // One waiting report says all that several would.
  context_.worker.Post([this, armed, occasion] {
    waiting_ = false;
    Fire(context_, *armed, occasion);
  });
}

}  // namespace heapcensus::agent
