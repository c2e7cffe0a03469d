#include <algorithm>
#include <optional>
#include <thread>

#include "base/failure.h"
#include "base/text.h"
#include "engines/snapshot/fork.h"

namespace heapcensus::snapshot {

void WalkWhenSettled(const ForkTools& tools, Budget& budget,
                     const std::function<jint(const ReportedReference&)>& see) {
  constexpr Millis kLongestWait{30'000};
  constexpr Millis kLongestRest{100};
  const hotspot::ZHeap* heap = tools.survey.plan.value().spaces.zgc();
  const Clock::time_point start = Clock::now();
  for (Millis rest{2};; rest = std::min(rest * 1.25, kLongestRest)) {
    std::optional<bool> is_settled;
    tools.walker.Walk(budget, [&](const ReportedReference& reference) -> jint {
      if (!is_settled) is_settled = heap == nullptr || heap->IsSettled();
      return *is_settled ? see(reference) : JVMTI_VISIT_ABORT;
    });
    if (is_settled.value_or(true)) return;
    budget.CheckTime();
    budget.CheckHeadroom();  // The room for ZGC's copy is taken already, and no helper watches yet.
    budget.RequirePause(Millis::zero(), "waiting for ZGC to finish moving objects");
    if (Since(start) > kLongestWait)
      throw Failure(StatusCode::kOverBudget,
                    "ZGC was moving objects at every look for {}; try again when it is less busy",
                    ReadableTime(kLongestWait));
    std::this_thread::sleep_for(rest);
  }
}

}  // namespace heapcensus::snapshot
