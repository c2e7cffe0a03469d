#include <jvmti.h>

#include "agent/control.h"
#include "agent/delivery.h"
#include "agent/events.h"
#include "agent/method_hooks.h"
#include "agent/shutdown.h"
#include "agent/signal_trigger.h"
#include "agent/threads.h"
#include "agent/triggers.h"
#include "control/protocol.h"

namespace heapcensus::agent {
namespace {

/// The requests of -agentpath, which may be given several times, until the JVM has started.
struct Launched : std::vector<std::shared_ptr<Arming>> {};

Request Parse(const std::string& text) {
  Result<Request> request = ParseRequest(text);
  ThrowIfFailed(request.status());
  return std::move(*request);
}

void JNICALL OnVmInit(jvmtiEnv* /*env*/, JNIEnv* jni, jthread /*thread*/) {
  Diagnosed([&] {
    JavaVM* vm = nullptr;
    if (jni->GetJavaVM(&vm) != JNI_OK) throw std::runtime_error("GetJavaVM failed");
    RememberJvm(*vm);
    for (const std::shared_ptr<Arming>& arming : std::exchange(The<Launched>(), {})) {
      Diagnosed([&] { ArmTriggers(*vm, arming); });
      if (const auto& socket = arming->request->socket) Diagnosed([&] { OpenSocket(*vm, *socket, Serve); });
    }
    StartHooks(*vm);
  });
}

void Launch(JavaVM& vm, const std::string& text) {
  Request request = Parse(text);
  if (request.command == Command::kHelp) return static_cast<void>(RunNow(vm, request, {}));
  // No reason to stop the JVM: the application may create the folder itself.
  if (const Status status = CheckDestination(request); !status.ok()) {
    Diagnose(status.message() + " (until then, reports go to standard error)");
  }
  if (The<Launched>().empty()) {
    jvmtiEventCallbacks callbacks{};
    callbacks.VMInit = OnVmInit;
    SetEvent(NewEventEnv(vm, callbacks), JVMTI_EVENT_VM_INIT, true);
    WatchShutdown(vm);
  }
  request.signal = request.signal.value_or(Signal::kQuit);
  if (!request.oom && (The<Launched>().empty() || request.then != Then::kContinue)) request.oom = true;
  const auto arming = The<Launched>().emplace_back(std::make_shared<Arming>(request, text));
  ArmSignal(vm, *request.signal, arming);  // Now, so that an early USR1 does not kill the JVM.
  if (!request.enter.empty() || !request.leave.empty()) PrepareHooks(vm, arming);
}

/// A request that runs now does so on the JVM's attach thread, since a thread of our own would need room in
/// the heap.
void Attach(JavaVM& vm, const std::string& text) {
  WatchShutdown(vm);
  RememberJvm(vm);
  if (text.starts_with(kChannelOption)) return OpenChannel(vm, text.substr(kChannelOption.size()), Serve);
  Serve(vm, Parse(text), text, {});
}

}  // namespace
}  // namespace heapcensus::agent

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::Launch(*vm, options == nullptr ? "" : options); });
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::Attach(*vm, options == nullptr ? "" : options); });
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::WatchShutdown(*vm); }) == 0 ? JNI_VERSION_1_8 : JNI_ERR;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
