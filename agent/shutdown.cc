#include "agent/shutdown.h"

#include "agent/commands.h"
#include "agent/control.h"
#include "agent/delivery.h"
#include "agent/events.h"
#include "agent/firing.h"
#include "agent/method_hooks.h"
#include "agent/oom_trigger.h"
#include "agent/records.h"
#include "agent/worker.h"
#include "census/inquiry.h"

namespace heapcensus::agent {
namespace {

// Together within the 30 s that Kubernetes allows by default.
constexpr std::chrono::seconds kExitTimeout{15};
constexpr std::chrono::seconds kWritingPatience{12};
constexpr std::chrono::seconds kHelperPatience{2};

void WriteLastReports() {
  auto& worker = The<Worker>();
  worker.WindDown();
  const std::shared_ptr<Arming> exit = The<Armory>().Get(Slot::kExit);
  AwaitOutOfMemoryReport();
  if (!worker.started() || (!exit && The<Records>().State().cached_reports == 0)) {
    // A report that is being written is not cut off.
    StopCensuses(kHelperPatience);
    if (std::unique_lock(ReportTurn(), kWritingPatience).owns_lock()) return;
    throw Failure(StatusCode::kIoError, "a report is still being written, and the JVM exits without its end");
  }
  // A request that gives a timeout means it for this report too.
  const auto timeout =
      exit && exit->request->timeout != Request().timeout ? exit->request->timeout : kExitTimeout;
  const auto done = worker.Post(
      [exit, timeout](Jvm jvm) {
        Diagnosed([] {
          const std::lock_guard turn(ReportTurn());
          FlushCache();
        });
        Occasion occasion{Trigger::kExit};
        occasion.timeout = timeout;
        if (exit) Fire(jvm, *exit, occasion);
      },
      Worker::Urgency::kUrgent);
  if (done.wait_for(timeout + kWritingPatience) != std::future_status::ready) {
    throw Failure(StatusCode::kOverBudget, "the last reports are overdue, and the JVM exits without them");
  }
}

void JNICALL OnVmDeath(jvmtiEnv* /*env*/, JNIEnv* /*jni*/) {
  Diagnosed(CloseSocket);
  Diagnosed(WriteLastReports);
  Diagnosed(ReportUnmatchedHooks);
  Diagnosed([] { StopCensuses(kHelperPatience); });
}

}  // namespace

void WatchShutdown(JavaVM& vm) {
  static std::mutex mutex;
  static bool watching = false;
  const std::lock_guard lock(mutex);
  if (watching) return;
  jvmtiEventCallbacks callbacks{};
  callbacks.VMDeath = OnVmDeath;
  SetEvent(NewEventEnv(vm, callbacks), JVMTI_EVENT_VM_DEATH, true);
  watching = true;
}

}  // namespace heapcensus::agent
