#include "agent/interval_trigger.h"

#include "agent/firing.h"
#include "agent/worker.h"

namespace heapcensus::agent {
namespace {

std::atomic<Clock::time_point> waiting_since{};

Millis FireIfDue(Jvm jvm) {
  const std::shared_ptr<Arming> arming = The<Armory>().Get(Slot::kInterval);
  if (!arming) return kNoTimeLimit;
  const Millis interval = arming->request->interval.value();
  if (Since(waiting_since) >= interval) {
    Fire(jvm, *arming, {Trigger::kInterval});
    waiting_since = Clock::now();
  }
  return interval - Since(waiting_since);
}

}  // namespace

void ArmInterval(const std::shared_ptr<Arming>& arming) {
  if (arming->request->interval == kNoTimeLimit) return The<Armory>().Disarm(Slot::kInterval);
  if (waiting_since.exchange(Clock::now()) == Clock::time_point()) The<Worker>().AddChore(FireIfDue);
  The<Armory>().Arm(Slot::kInterval, arming);
  The<Worker>().Wake();
}

}  // namespace heapcensus::agent
