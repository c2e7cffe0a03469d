#include "agent/triggers/interval_trigger.h"

#include "agent/requests/firing.h"

namespace heapcensus::agent {

IntervalTrigger::IntervalTrigger(Desk& desk) : desk_(desk) {
  desk_.worker.AddChore([this] { return FireIfDue(); });
}

void IntervalTrigger::Arm(const std::shared_ptr<ArmedRequest>& armed) {
  if (armed->request->interval == kNoTimeLimit) return desk_.triggers.Disarm(Slot::kInterval);
  waiting_since_ = Clock::now();
  desk_.triggers.Arm(Slot::kInterval, armed);
  desk_.worker.Wake();
}

Millis IntervalTrigger::FireIfDue() {
  const std::shared_ptr<ArmedRequest> armed = desk_.triggers.Get(Slot::kInterval);
  if (!armed) return kNoTimeLimit;
  const Millis interval = armed->request->interval.value();
  if (Since(waiting_since_) >= interval) {
    Fire(desk_, *armed, {Trigger::kInterval});
    waiting_since_ = Clock::now();
  }
  return interval - Since(waiting_since_);
}

}  // namespace heapcensus::agent
