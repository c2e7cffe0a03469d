#include "agent/oom_trigger.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "agent/commands.h"
#include "agent/delivery.h"
#include "agent/events.h"
#include "agent/firing.h"
#include "agent/worker.h"
#include "hotspot/out_of_memory_flags.h"
#include "jvmti/methods.h"

namespace heapcensus::agent {
namespace {

using Flags = hotspot::OutOfMemoryFlags;

/// One kind of exhaustion. A lack of threads, or an array that is too long, must not silence a later lack of
/// heap.
struct Alarm {
  std::shared_future<void> report;
  bool running = false;
  std::optional<Clock::time_point> last_report;
};

struct State {
  std::mutex mutex;
  std::optional<Flags> flags;
  std::array<Alarm, 4> alarms;
};

std::size_t KindOf(jint flags, std::string_view description) {
  if ((flags & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0) return 0;
  if ((flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) != 0) return 1;
  return description.starts_with("Requested array size") ? 2 : 3;
}

[[noreturn]] void EndJvm(Flags::Action action, Then then, const char* description) {
  static std::atomic<bool> ending = false;
  if (ending.exchange(true)) {
    while (true) pause();
  }
  if (action != Flags::Action::kNone) {
    Diagnose(fmt::format("ending the JVM, as -XX:+{} asks", Flags::FlagOf(action)));
    Flags::Perform(action, description);
  }
  Diagnose("ending the JVM after the out-of-memory report, as then= asks");
  if (then == Then::kExit) _exit(3);
  const int signal = then == Then::kKill ? SIGKILL : SIGABRT;
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(std::signal(SIGABRT, SIG_DFL));
  static_cast<void>(raise(signal));
  _exit(128 + signal);  // A container's first process cannot signal itself.
}

/// With the state's lock held.
void StartReport(JNIEnv& jni, jvmtiEnv& env, const std::shared_ptr<Arming>& arming, Alarm& alarm,
                 Occasion occasion) {
  const LocalFrame frame(jni);
  jthread self = nullptr;
  Check(env.GetCurrentThread(&self), "GetCurrentThread");
  const std::string name = ThreadName(jni, env, self);
  occasion.cause += name.empty() ? ", in an unnamed thread" : ", in thread \"" + name + '"';
  occasion.failing = jni.NewWeakGlobalRef(self);
  CheckJni(jni, "NewWeakGlobalRef");
  alarm.report = The<Worker>().Post(
      [arming, occasion, &alarm](Jvm jvm) {
        Diagnosed([] {
          const std::lock_guard turn(ReportTurn());
          FlushCache();
        });
        Fire(jvm, *arming, occasion);
        jvm.jni.DeleteWeakGlobalRef(occasion.failing);

        const std::lock_guard lock(The<State>().mutex);
        alarm.running = occasion.ends_jvm;
        alarm.last_report = Clock::now();
      },
      Worker::Urgency::kUrgent);
  alarm.running = true;
}

void JNICALL OnResourceExhausted(jvmtiEnv* env, JNIEnv* jni, jint kinds, const void* /*reserved*/,
                                 const char* description) {
  const std::shared_ptr<Arming> arming = The<Armory>().Get(Slot::kOom);
  if (!arming || IsOwnWork()) return;
  if (description == nullptr) description = "unknown resource";
  const Request& request = *arming->request;
  const bool no_threads = (kinds & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0;
  State& state = The<State>();
  std::unique_lock lock(state.mutex);
  // The flags never applied to threads.
  const Flags::Action action = state.flags && !no_threads ? state.flags->action() : Flags::Action::kNone;
  const bool ends = action != Flags::Action::kNone || request.then != Then::kContinue;
  Diagnosed([&] {
    Alarm& alarm = state.alarms.at(KindOf(kinds, description));
    if (!alarm.running) {
      if (!ends && alarm.last_report && Since(*alarm.last_report) < request.cooldown) return;
      Occasion occasion{Trigger::kOom, std::string("java.lang.OutOfMemoryError: ") + description};
      occasion.only_threads = no_threads;
      occasion.ends_jvm = ends;
      StartReport(*jni, *env, arming, alarm, occasion);
    }
    // Threads that fail meanwhile wait too: unwinding would free the evidence, or end the JVM.
    const std::shared_future<void> report = alarm.report;
    lock.unlock();
    if (report.wait_for(LongestHold(request)) != std::future_status::ready) {
      throw Failure(StatusCode::kOverBudget,
                    "the out-of-memory report is overdue, so the failing thread goes on");
    }
  });
  if (lock.owns_lock()) lock.unlock();
  if (ends) Diagnosed([&] { EndJvm(action, request.then, description); });
}

}  // namespace

void ArmOutOfMemory(JavaVM& vm, const std::shared_ptr<Arming>& arming) {
  static jvmtiEnv& env = [&]() -> jvmtiEnv& {
    jvmtiEventCallbacks callbacks{};
    callbacks.ResourceExhausted = OnResourceExhausted;
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_resource_exhaustion_heap_events = 1;
    capabilities.can_generate_resource_exhaustion_threads_events = 1;
    return NewEventEnv(vm, callbacks, capabilities);
  }();
  SetEvent(env, JVMTI_EVENT_RESOURCE_EXHAUSTED, true);
  The<Armory>().Arm(Slot::kOom, arming, [] {
    std::unique_lock lock(The<State>().mutex);
    if (const std::optional<Flags> flags = std::exchange(The<State>().flags, std::nullopt)) flags->GiveBack();
    lock.unlock();
    SetEvent(env, JVMTI_EVENT_RESOURCE_EXHAUSTED, false);
  });
  std::unique_lock lock(The<State>().mutex);
  if (The<State>().flags) return;
  const Flags::Action action = The<State>().flags.emplace(vm).action();
  lock.unlock();
  if (action == Flags::Action::kNone) return;
  Diagnose(fmt::format("took over -XX:+{}: when memory runs out, the report is written, and then the JVM {}",
                       Flags::FlagOf(action),
                       action == Flags::Action::kCrash ? "crashes" : "exits with status 3"));
}

void AwaitOutOfMemoryReport() {
  const std::shared_ptr<Arming> arming = The<Armory>().Get(Slot::kOom);
  const auto running = [] {
    const std::lock_guard lock(The<State>().mutex);
    const auto& alarms = The<State>().alarms;
    return std::any_of(alarms.begin(), alarms.end(), [](const Alarm& alarm) { return alarm.running; });
  };
  const Clock::time_point start = Clock::now();
  while (arming && running() && Since(start) < LongestHold(*arming->request)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace heapcensus::agent
