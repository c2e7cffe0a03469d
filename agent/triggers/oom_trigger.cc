#include "agent/triggers/oom_trigger.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstddef>
#include <future>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "agent/core/diagnosed.h"
#include "agent/jvm/events.h"
#include "agent/jvm/threads.h"
#include "agent/triggers/jvm_actions.h"

namespace heapcensus::agent {
namespace {

constexpr Millis kLookForUnheardFailures{250};

std::size_t KindOf(jint kinds, std::string_view description) {
  if ((kinds & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0) return 0;
  if ((kinds & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) != 0) return 1;
  return description.starts_with("Requested array size") ? 2 : 3;
}

Occasion OccasionOf(const std::string& description) {
  return {Trigger::kOom, "java.lang.OutOfMemoryError: " + description};
}

/// Weak, so that it is no root.
jweak WeakCurrentThread(JNIEnv& jni, jvmtiEnv& env) {
  const LocalFrame frame(jni);
  jthread self = nullptr;
  Check(env.GetCurrentThread(&self), "GetCurrentThread");
  jweak weak = jni.NewWeakGlobalRef(self);
  CheckJni(jni, "NewWeakGlobalRef");
  return weak;
}

[[noreturn]] void AwaitTheEnd() {
  while (true) pause();
}

}  // namespace

OutOfMemoryTrigger::OutOfMemoryTrigger(JavaVM& vm, Inspector& inspector, AgentContext& context)
    : vm_(vm), inspector_(inspector), context_(context) {
  context_.worker.AddChore([this] { return LookForUnheardFailure(); });
}

void OutOfMemoryTrigger::Arm(const std::shared_ptr<ArmedRequest>& armed) {
  if (armed->request->command != Command::kDump) return ArmReport(armed);
  // A dump comes beside the report, which stays as it is but for how the JVM ends.
  const std::shared_ptr<ArmedRequest> usual = context_.triggers.Get(Slot::kOom);
  Request report = usual ? *usual->request : Request();
  if (armed->request->then != Then::kContinue) report.then = armed->request->then;
  ArmReport(std::make_shared<ArmedRequest>(report, usual ? usual->text : ""));
  context_.triggers.Arm(Slot::kOomDump, armed);
}

void OutOfMemoryTrigger::ArmReport(const std::shared_ptr<ArmedRequest>& armed) {
  Listen();
  if (!flags_) flags_.emplace(vm_);
  inspector_.Prepare(flags_->action() != Flags::Action::kNone || armed->request->then != Then::kContinue);
  const bool was_armed = context_.triggers.Get(Slot::kOom) != nullptr;
  context_.triggers.Arm(Slot::kOom, armed, [this] {
    context_.triggers.Disarm(Slot::kOomDump);
    if (const Flags* flags = taken_) flags->TurnOn();
  });
  if (!was_armed) TakeOverFlags();
}

void OutOfMemoryTrigger::Listen() {
  if (env_ != nullptr) return;
  jvmtiEventCallbacks callbacks{};
  callbacks.ResourceExhausted = [](jvmtiEnv* env, JNIEnv* jni, jint kinds, const void* /*reserved*/,
                                   const char* description) {
    Diagnosed([&] {
      OwnerOf<OutOfMemoryTrigger>(env).OnExhausted(*jni, kinds,
                                                   description != nullptr ? description : "unknown resource");
    });
  };
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_resource_exhaustion_heap_events = 1;
  capabilities.can_generate_resource_exhaustion_threads_events = 1;
  env_ = &NewEventEnv(vm_, this, callbacks, capabilities);
  SetEvent(*env_, JVMTI_EVENT_RESOURCE_EXHAUSTED, true);
}

void OutOfMemoryTrigger::TakeOverFlags() {
  const Flags& flags = flags_.value();
  if (flags.action() == Flags::Action::kNone) return;
  const std::string_view name = Flags::FlagOf(flags.action());
  if (flags.could_miss_a_failure()) {
    return Diagnose(
        fmt::format("-XX:+{} ends this JVM before any out-of-memory report, and cannot be taken over safely "
                    "here; remove the flag and give then=exit, or arm a threshold",
                    name));
  }
  taken_ = &flags;
  flags.TurnOff();
  context_.worker.Wake();
  Diagnose(fmt::format("took over -XX:+{}: when memory runs out, the report is written, and then the JVM {}",
                       name, flags.action() == Flags::Action::kCrash ? "crashes" : "exits with status 3"));
}

void OutOfMemoryTrigger::OnExhausted(JNIEnv& jni, jint kinds, const char* description) {
  if (IsOwnWork()) {
    own_failure_ = true;
    return;
  }
  const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(Slot::kOom);
  Occasion occasion = OccasionOf(description);
  occasion.only_threads = (kinds & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0;
  // The flags cover a lack of threads only in some vendors' JVMs, which then record it like any other
  // failure.
  const Flags* flags = taken_;
  const bool covered = flags != nullptr && (!occasion.only_threads || HasUnheardFailure());
  const JvmEnding ending{covered ? flags->action() : Flags::Action::kNone,
                         armed ? armed->request->then : Then::kContinue, description};
  if (covered) has_heard_ = true;
  if ((ending.is_wanted() || armed) && (!occasion.only_threads || HasUnheardFailure())) AwaitJvmsActions();
  if (ending.is_wanted()) ReportAndEnd(ending, occasion, true);
  if (armed) ReportAndGoOn(jni, armed, alarms_.at(KindOf(kinds, description)), occasion);
}

// The JVM acts once in its life. One thread looks, and the others that fail wait for it.
void OutOfMemoryTrigger::AwaitJvmsActions() {
  std::call_once(jvm_has_acted_, [&] { Diagnosed([&] { AwaitJvmsOwnActions(AttachedJvm(vm_)); }); });
}

void OutOfMemoryTrigger::ReportAndGoOn(JNIEnv& jni, const std::shared_ptr<ArmedRequest>& armed, Alarm& alarm,
                                       Occasion occasion) {
  std::promise<void> promise;
  std::unique_lock lock(mutex_);
  const bool starts = !alarm.running;
  if (starts && alarm.last_report && Since(*alarm.last_report) < armed->request->cooldown) return;
  if (starts) alarm = {promise.get_future(), alarm.last_report, true};
  const std::shared_future<void> report = alarm.report;
  lock.unlock();
  if (starts) {
    Diagnosed([&] { occasion.failing_thread = WeakCurrentThread(jni, *env_); });
    OrderDump(context_, occasion);
    context_.worker.Post(
        [this, armed, occasion, &alarm, done = std::make_shared<std::promise<void>>(std::move(promise))] {
          Diagnosed([&] {
            Fire(context_, *armed, occasion);
            AttachedJvm(vm_).jni.DeleteWeakGlobalRef(static_cast<jweak>(occasion.failing_thread));
          });
          const std::lock_guard finishing(mutex_);
          alarm.running = false;
          alarm.last_report = Clock::now();
          done->set_value();
        },
        Worker::Urgency::kUrgent);
  }
  // Threads that fail meanwhile wait too: unwinding would free the evidence, or end the JVM.
  if (report.wait_for(LongestHold(*armed->request)) != std::future_status::ready) {
    throw Failure(StatusCode::kOverBudget,
                  "the out-of-memory report is overdue, so the failing thread goes on");
  }
}

void OutOfMemoryTrigger::ReportAndEnd(const JvmEnding& ending, const Occasion& occasion,
                                      bool on_failing_thread) noexcept {
  if (ending_.exchange(true)) AwaitTheEnd();
  context_.routine.Cancel("the JVM has run out of memory, and is about to end");
  Diagnosed([&] { ReportBeforeEnd(ending, occasion, on_failing_thread); });
  ending.Perform();
}

void OutOfMemoryTrigger::ReportBeforeEnd(const JvmEnding& ending, Occasion occasion, bool on_failing_thread) {
  const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(Slot::kOom);
  if (!armed) return;
  occasion.ends_jvm = true;
  OrderDump(context_, occasion);
  const Millis longest = LongestHold(*armed->request);
  // Where threads have run out, there can be neither a watchdog nor a helper.
  if (!occasion.only_threads) {
    Diagnosed([&] {
      std::thread([ending, longest] {
        std::this_thread::sleep_for(longest);
        Diagnosed([] { Diagnose("the out-of-memory report is overdue"); });
        ending.Perform();
      }).detach();
      inspector_.RunWhileStopped(
          TaskFor(context_, *armed->request, occasion), on_failing_thread, [&](Answer answer) {
            Diagnosed([&] { context_.FlushCache(); });
            Diagnosed([&] { Conclude(context_, *armed, occasion, std::move(answer)); });
            ending.Perform();
          });
    });
  }
  if (!on_failing_thread) return static_cast<void>(Fire(context_, *armed, occasion));
  // The worker has stack to spare, and is no virtual thread.
  occasion.failing_thread = WeakCurrentThread(AttachedJvm(vm_).jni, *env_);
  const auto done = context_.worker.Post([this, armed, occasion] { Fire(context_, *armed, occasion); },
                                         Worker::Urgency::kUrgent);
  if (done.wait_for(longest) != std::future_status::ready) Diagnose("the out-of-memory report is overdue");
}

bool OutOfMemoryTrigger::HasUnheardFailure() const {
  const Flags* flags = taken_;
  return flags != nullptr && flags->IsDue() && !own_failure_;
}

// A virtual thread that has no room to park fails without any event.
Millis OutOfMemoryTrigger::LookForUnheardFailure() {
  const Flags* flags = taken_;
  if (flags == nullptr || !flags->has_silent_failures()) return kNoTimeLimit;
  if (HasUnheardFailure()) {
    // Most failures do have an event, which follows the JVM's own actions shortly.
    AwaitJvmsActions();
    if (!unheard_since_) unheard_since_ = Clock::now();
    if (Since(*unheard_since_) >= kLookForUnheardFailures && !ending_ && !has_heard_) EndForUnheardFailure();
  }
  return kLookForUnheardFailures;
}

void OutOfMemoryTrigger::EndForUnheardFailure() {
  AwaitJvmsActions();
  const JvmEnding ending{taken_.load()->action(), Then::kContinue, "Java heap space"};
  ReportAndEnd(ending, OccasionOf(ending.description), false);
}

void OutOfMemoryTrigger::BeforeShutdown() {
  if (ending_ || has_heard_) AwaitTheEnd();
  if (HasUnheardFailure()) EndForUnheardFailure();
  const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(Slot::kOom);
  if (!armed) return;
  const auto deadline = Clock::now() + LongestHold(*armed->request);
  for (const Alarm& alarm : alarms_) {
    std::unique_lock lock(mutex_);
    const std::shared_future<void> report = alarm.report;
    lock.unlock();
    if (report.valid()) report.wait_until(deadline);
  }
}

}  // namespace heapcensus::agent
