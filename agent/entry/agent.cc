#include "agent/entry/agent.h"

#include <utility>

#include "agent/core/diagnosed.h"
#include "agent/jvm/events.h"
#include "agent/jvm/threads.h"
#include "agent/requests/last_reports.h"
#include "control/protocol.h"
#include "hotspot/zgc/private_heap.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

Request Parse(const std::string& text) {
  Result<Request> request = ParseRequest(text);
  ThrowIfFailed(request.status());
  return std::move(*request);
}

bool HasHooks(const Request& request) { return !request.enter.empty() || !request.leave.empty(); }

bool ArmsAnything(const Request& request) {
  return request.signal.value_or(Signal::kNone) != Signal::kNone || request.oom == true ||
         request.exit == true || !request.threshold.value_or(Threshold{}).is_none() ||
         !request.container.value_or(Threshold{}).is_none() ||
         request.interval.value_or(kNoTimeLimit) != kNoTimeLimit || HasHooks(request);
}

/// Options that would be ignored without a word.
void RefuseIdleOptions(const Request& request) {
  constexpr StatusCode kBad = StatusCode::kBadRequest;
  if (HasHooks(request)) {
    throw Failure(StatusCode::kUnavailable,
                  "the JVM allows method hooks only from its launch; give enter and return in -agentpath");
  }
  if (request.private_heap)
    throw Failure(StatusCode::kUnavailable,
                  "a heap can be made private only before it exists; give privateheap in -agentpath");
  if (request.then != Then::kContinue && request.oom != true)
    throw Failure(kBad, "then follows an out-of-memory report; add oom");
  if (request.cache_size != 0 && !ArmsAnything(request)) {
    throw Failure(kBad, "the cache keeps triggered reports; add a trigger, as in interval:1m");
  }
}

}  // namespace

Agent& Agent::Of(JavaVM& vm) {
  static auto* const agent = new Agent(vm);
  return *agent;
}

Agent::Agent(JavaVM& vm)
    : vm_(vm), inspector_(Inspector::Of(vm)), control_(vm, context_, std::bind_front(&Agent::Serve, this)) {
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv* env, JNIEnv* /*jni*/, jthread /*thread*/) {
    Diagnosed([&] { OwnerOf<Agent>(env).OnStart(); });
  };
  callbacks.VMDeath = [](jvmtiEnv* env, JNIEnv* /*jni*/) {
    Diagnosed([&] { OwnerOf<Agent>(env).OnShutdown(); });
  };
  life_events_ = &NewEventEnv(vm, this, callbacks);
  SetEvent(*life_events_, JVMTI_EVENT_VM_DEATH, true);
}

void Agent::Launch(const std::string& text) {
  Request request = Parse(text);
  if (request.command == Command::kHelp) return static_cast<void>(RunNow(context_, request, {}));
  // A refusal is no reason to stop the JVM, since reports work without it.
  if (request.private_heap) Diagnosed([&] { hotspot::MakeHeapPrivate(vm_); });
  const bool dumps = request.command == Command::kDump;
  if (dumps) RequireDumpFile(request);
  // Nobody who asks for a thread dump with QUIT expects a heap dump, so that gets the usual report.
  if (dumps && launched_.empty()) Launch(request.oom == false ? "no-oom" : "");
  if (dumps && !ArmsAnything(request) && !request.oom) request.oom = true;
  // No reason to stop the JVM: the application may create the folder itself.
  if (const Status status = CheckDestination(request); !status.ok()) {
    Diagnose(status.message() + " (until then, reports go to standard error)");
  }
  SetEvent(*life_events_, JVMTI_EVENT_VM_INIT, true);
  if (!dumps) request.signal = request.signal.value_or(Signal::kQuit);
  if (!request.oom && (launched_.empty() || request.then != Then::kContinue)) request.oom = true;
  const auto armed = launched_.emplace_back(std::make_shared<ArmedRequest>(request, text));
  if (request.signal)
    signals_.Arm(*request.signal, armed);  // Now, so that an early USR1 does not kill the JVM.
  if (HasHooks(request)) hooks_.Prepare(armed);
}

void Agent::OnStart() {
  for (const std::shared_ptr<ArmedRequest>& armed : std::exchange(launched_, {})) {
    Diagnosed([&] { ArmTriggers(armed); });
    if (armed->request->track_bytes) Diagnosed([&] { sampler_.Arm(armed, true); });
    if (const auto& socket = armed->request->socket) Diagnosed([&] { control_.OpenSocket(*socket); });
  }
  control_.StandBy();
  hooks_.Start();
}

void Agent::Attach(const std::string& text) {
  if (text.starts_with(kChannelOption)) return control_.OpenChannel(text.substr(kChannelOption.size()));
  Serve(Parse(text), text, {});
}

std::vector<Report> Agent::Serve(const Request& request, const std::string& text, const Caller& caller) {
  if (request.command != Command::kHelp) RefuseIdleOptions(request);
  if (!NamesTrigger(request)) return RunNow(context_, request, caller);
  if (ArmsAnything(request) && request.command == Command::kDump) RequireDumpFile(request);
  if (ArmsAnything(request)) ThrowIfFailed(CheckDestination(request));
  if (request.threshold) threshold_.Check(*request.threshold);
  if (request.socket) control_.OpenSocket(*request.socket);
  const auto armed = std::make_shared<ArmedRequest>(request, text);
  if (request.track_bytes) sampler_.Arm(armed, false);
  ArmTriggers(armed);
  return {StatusReport(context_, caller.trigger)};
}

void Agent::ArmTriggers(const std::shared_ptr<ArmedRequest>& armed) {
  const Request& request = *armed->request;
  if (ArmsAnything(request)) StartWorker(vm_, context_.worker);
  TriggerRegistry& triggers = context_.triggers;
  const auto changing = triggers.LockChanges();
  if (request.signal) signals_.Arm(*request.signal, armed);
  if (request.oom == true) out_of_memory_.Arm(armed);
  if (request.oom == false) triggers.Disarm(Slot::kOom);
  if (request.exit == true) triggers.Arm(Slot::kExit, armed);
  if (request.exit == false) triggers.Disarm(Slot::kExit);
  if (request.interval) interval_.Arm(armed);
  if (request.threshold) threshold_.Arm(armed);
  if (request.container) container_.Arm(armed);
}

void Agent::OnShutdown() {
  context_.routine.Cancel(kShuttingDown);
  Diagnosed([&] { control_.CloseSocket(); });
  Diagnosed([&] { out_of_memory_.BeforeShutdown(); });
  Diagnosed([&] { WriteLastReports(context_); });
  Diagnosed([&] { hooks_.ReportUnmatched(); });
  StopTasks(context_);
}

}  // namespace heapcensus::agent
