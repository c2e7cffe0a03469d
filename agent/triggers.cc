#include "agent/triggers.h"

#include "agent/control.h"
#include "agent/delivery.h"
#include "agent/interval_trigger.h"
#include "agent/oom_trigger.h"
#include "agent/signal_trigger.h"
#include "agent/threshold_trigger.h"
#include "agent/worker.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

bool ArmsAnything(const Request& request) {
  return request.signal.value_or(Signal::kNone) != Signal::kNone || request.oom == true ||
         request.exit == true || !request.threshold.value_or(Threshold{}).is_none() ||
         request.interval.value_or(kNoTimeLimit) != kNoTimeLimit || !request.enter.empty() ||
         !request.leave.empty();
}

/// Options that would be ignored without a word.
void RefuseIdleOptions(const Request& request) {
  constexpr StatusCode kBad = StatusCode::kBadRequest;
  if (!request.enter.empty() || !request.leave.empty()) {
    throw Failure(StatusCode::kUnavailable,
                  "the JVM allows method hooks only from its launch; give enter and return in -agentpath");
  }
  if (request.then != Then::kContinue && request.oom != true) {
    throw Failure(kBad, "then follows an out-of-memory report; add oom");
  }
  if (request.cache_size != 0 && !ArmsAnything(request)) {
    throw Failure(kBad, "the cache keeps triggered reports; add a trigger, as in interval:1m");
  }
}

}  // namespace

void ArmTriggers(JavaVM& vm, const std::shared_ptr<Arming>& arming) {
  static std::mutex one_at_a_time;
  const Request& request = *arming->request;
  if (ArmsAnything(request)) The<Worker>().Start(vm);
  const std::lock_guard lock(one_at_a_time);
  auto& armory = The<Armory>();
  if (request.signal) ArmSignal(vm, *request.signal, arming);
  if (request.oom == true) ArmOutOfMemory(vm, arming);
  if (request.oom == false) armory.Disarm(Slot::kOom);
  if (request.exit == true) armory.Arm(Slot::kExit, arming);
  if (request.exit == false) armory.Disarm(Slot::kExit);
  if (request.interval) ArmInterval(arming);
  if (request.threshold) ArmThreshold(vm, arming);
}

std::vector<Report> Serve(JavaVM& vm, const Request& request, const std::string& text, const Caller& caller) {
  if (request.command != Command::kHelp) RefuseIdleOptions(request);
  if (!NamesTrigger(request)) return RunNow(vm, request, caller);
  if (ArmsAnything(request)) ThrowIfFailed(CheckDestination(request));
  if (request.threshold) CheckThreshold(vm, *request.threshold);
  if (request.socket) OpenSocket(vm, *request.socket, Serve);
  ArmTriggers(vm, std::make_shared<Arming>(request, text));
  return {StatusReport(caller.trigger)};
}

}  // namespace heapcensus::agent
