#include "agent/threshold_trigger.h"

#include "agent/events.h"
#include "agent/firing.h"
#include "agent/worker.h"
#include "base/text.h"
#include "jvmti/collections.h"
#include "jvmti/jvm_facts.h"
#include "report/phrases.h"

namespace heapcensus::agent {
namespace {

constexpr std::chrono::milliseconds kCyclePoll{10};

class HeapWatch {
 public:
  void Start(JavaVM& vm) {
    if (env_ != nullptr) return;
    jvmtiEventCallbacks callbacks{};
    callbacks.GarbageCollectionFinish = [](jvmtiEnv* /*env*/) { The<HeapWatch>().AfterPause(); };
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_garbage_collection_events = 1;
    jvmtiEnv& env = NewEventEnv(vm, callbacks, capabilities);
    StartJavaThread(
        vm, "heapcensus-threshold", [this](Jvm jvm) { count_ = counter_.emplace(jvm.jni).Count(); },
        [this](Jvm jvm) { Step(jvm); });
    env_ = &env;
  }

  void Enable(bool enabled) {
    SetEvent(*env_, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, enabled);
    bell_.Ring();
  }

 private:
  /// Inside the pause, where next to nothing is allowed.
  void AfterPause() {
    paused_ = true;
    bell_.Ring();
  }

  void Step(Jvm jvm) {
    bell_.Wait(polling_ ? kCyclePoll : kNoTimeLimit);
    const std::shared_ptr<Arming> arming = The<Armory>().Get(Slot::kThreshold);
    const bool paused = paused_.exchange(false);
    polling_ = arming && !The<Worker>().winding_down() && counter_->is_concurrent() && (polling_ || paused);
    if (!arming || The<Worker>().winding_down()) return;
    if (std::exchange(watched_, arming) != arming) {
      above_ = false;
      if (!paused) count_ = counter_->Count();  // It went on while nothing was armed.
    }
    if (!paused && !polling_) return;
    const std::optional<std::int64_t> count = counter_->Count();
    if (!count || std::exchange(count_, count) != count) Judge(arming, ReadHeapUsage(jvm, *env_));
  }

  void Judge(const std::shared_ptr<Arming>& arming, HeapUsage heap) {
    const Threshold threshold = arming->request->threshold.value();
    const std::uint64_t limit =
        threshold.bytes +
        static_cast<std::uint64_t>(static_cast<double>(heap.max_bytes) * threshold.percent / 100);
    if (heap.used_bytes < limit) above_ = false;
    if (heap.used_bytes < limit || above_) return;
    if (reported_.lock() == arming && Since(last_report_) < arming->request->cooldown) return;
    above_ = true;
    reported_ = arming;
    last_report_ = Clock::now();
    const std::string cause = fmt::format(
        "{} in use after a collection, {} of the largest heap; the threshold is {}",
        ReadableBytes(heap.used_bytes), Share(heap.used_bytes, heap.max_bytes), ReadableBytes(limit));
    Occasion occasion{Trigger::kThreshold, cause};
    occasion.used_bytes = heap.used_bytes;
    // One waiting report says all that several would.
    if (waiting_.exchange(true)) return;
    The<Worker>().Post([this, arming, occasion](Jvm jvm) {
      waiting_ = false;
      Fire(jvm, *arming, occasion);
    });
  }

  std::atomic<jvmtiEnv*> env_ = nullptr;
  Doorbell bell_;
  std::atomic<bool> paused_ = false;
  std::atomic<bool> waiting_ = false;
  // The watching thread alone uses the rest.
  std::optional<CollectionCounter> counter_;
  std::optional<std::int64_t> count_;
  bool polling_ = false;
  std::shared_ptr<Arming> watched_;
  bool above_ = false;
  std::weak_ptr<Arming> reported_;
  Clock::time_point last_report_;
};

}  // namespace

void CheckThreshold(JavaVM& vm, Threshold threshold) {
  const std::uint64_t largest = ReadHeapUsage(AttachedJvm(vm), *NewEnv(vm)).max_bytes;
  if (threshold.bytes < largest) return;
  throw Failure(StatusCode::kBadRequest,
                "a threshold of {} can never be reached, since the heap holds at most {}; lower it",
                ReadableBytes(threshold.bytes), ReadableBytes(largest));
}

void ArmThreshold(JavaVM& vm, const std::shared_ptr<Arming>& arming) {
  const Threshold threshold = arming->request->threshold.value();
  if (threshold.is_none()) return The<Armory>().Disarm(Slot::kThreshold);
  CheckThreshold(vm, threshold);
  The<HeapWatch>().Start(vm);
  The<Armory>().Arm(Slot::kThreshold, arming, [] { The<HeapWatch>().Enable(false); });
  The<HeapWatch>().Enable(true);
}

}  // namespace heapcensus::agent
