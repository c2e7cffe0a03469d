#include <jvmti.h>

#include "agent/delivery.h"
#include "agent/signal_triggers.h"
#include "base/failure.h"
#include "census/shutdown.h"
#include "jvmti/handles.h"
#include "output/diagnostics.h"

namespace heapcensus::agent {
namespace {

constexpr std::chrono::seconds kExitPatience{2};

/// Runs what the JVM called us for, and returns the code for it.
template <class Work>
jint Answer(Work&& work) noexcept {
  const Status status = Guarded(work);
  if (!status.ok()) Diagnose(status.message());
  return static_cast<jint>(status.code());
}

void JNICALL OnVmInit(jvmtiEnv* /*env*/, JNIEnv* jni, jthread /*thread*/) {
  Answer([&] {
    JavaVM* vm = nullptr;
    if (jni->GetJavaVM(&vm) != JNI_OK) throw std::runtime_error("GetJavaVM failed");
    SignalTriggers::Instance().StartWorker(*vm);
  });
}

void JNICALL OnVmDeath(jvmtiEnv* /*env*/, JNIEnv* /*jni*/) {
  Answer([] { StopCensuses(kExitPatience); });
}

void JNICALL OnDataDumpRequest(jvmtiEnv* /*env*/) {
  Answer([] { SignalTriggers::Instance().Fire(Signal::kQuit); });
}

/// The one lasting environment. It has no capabilities, so an idle agent costs the application nothing.
jvmtiEnv& EventEnv(JavaVM& vm) {
  static jvmtiEnv* const env = [&] {
    OwnedEnv made = NewEnv(vm);
    jvmtiEventCallbacks callbacks{};
    callbacks.VMInit = OnVmInit;
    callbacks.VMDeath = OnVmDeath;
    callbacks.DataDumpRequest = OnDataDumpRequest;
    Check(made->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
    for (const jvmtiEvent event : {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH}) {
      Check(made->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
    }
    return made.release();
  }();
  return *env;
}

Request Parse(const char* options) {
  Result<Request> request = ParseRequest(options == nullptr ? "" : options);
  ThrowIfFailed(request.status());
  return std::move(*request);
}

void Launch(JavaVM& vm, const Request& request) {
  if (request.command == Command::kHelp) return ThrowIfFailed(Deliver(vm, request, Trigger::kAttach));
  // No reason to stop the JVM: the application may create the folder itself.
  if (const Status status = CheckDestination(request); !status.ok()) {
    Diagnose(status.message() + " (until then, reports go to standard error)");
  }
  SignalTriggers::Instance().Arm(request.signal.value_or(Signal::kQuit), request, EventEnv(vm));
}

/// A request that runs now does so on the JVM's attach thread, since a thread of our own would need room in
/// the heap.
void Attach(JavaVM& vm, const Request& request) {
  jvmtiEnv& env = EventEnv(vm);
  if (!request.signal || request.command == Command::kHelp)
    return ThrowIfFailed(Deliver(vm, request, Trigger::kAttach));
  if (request.signal != Signal::kNone) ThrowIfFailed(CheckDestination(request));
  SignalTriggers::Instance().Arm(*request.signal, request, env);
  SignalTriggers::Instance().StartWorker(vm);
}

}  // namespace
}  // namespace heapcensus::agent

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Answer([&] { agent::Launch(*vm, agent::Parse(options)); });
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Answer([&] { agent::Attach(*vm, agent::Parse(options)); });
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
