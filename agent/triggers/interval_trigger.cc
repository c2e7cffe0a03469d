#include "agent/triggers/interval_trigger.h"

#include "agent/requests/firing.h"

namespace heapcensus::agent {

IntervalTrigger::IntervalTrigger(AgentContext& context) : context_(context) {
  context_.worker.AddChore([this] { return FireIfDue(); });
}

void IntervalTrigger::Arm(const std::shared_ptr<ArmedRequest>& armed) {
  if (armed->request->interval == kNoTimeLimit) return context_.triggers.Disarm(Slot::kInterval);
  waiting_since_ = Clock::now();
  context_.triggers.Arm(Slot::kInterval, armed);
  context_.worker.Wake();
}

Millis IntervalTrigger::FireIfDue() {
  const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(Slot::kInterval);
  if (!armed) return kNoTimeLimit;
  const Millis interval = armed->request->interval.value();
  if (Since(waiting_since_) >= interval) {
    Fire(context_, *armed, {Trigger::kInterval});
    waiting_since_ = Clock::now();
  }
  return interval - Since(waiting_since_);
}

}  // namespace heapcensus::agent
