#include "agent/requests/last_reports.h"

#include <chrono>
#include <memory>
#include <mutex>

#include "agent/core/diagnosed.h"
#include "agent/requests/firing.h"

namespace heapcensus::agent {
namespace {

// Together within the 30 s that Kubernetes allows by default.
constexpr std::chrono::seconds kExitTimeout{15};
constexpr std::chrono::seconds kWritingPatience{12};
constexpr std::chrono::seconds kHelperPatience{2};

}  // namespace

void WriteLastReports(AgentContext& context) {
  const std::shared_ptr<ArmedRequest> exit = context.triggers.Get(Slot::kExit);
  if (!context.worker.started() || (!exit && context.records.State().cached_reports == 0)) {
    StopTasks(context);
    // A report that is being written is not cut off.
    if (std::unique_lock(context.runner.turn(), kWritingPatience).owns_lock()) return;
    throw Failure(StatusCode::kIoError, "a report is still being written, and the JVM exits without its end");
  }
  // A request that gives a timeout means it for this report too.
  const auto timeout =
      exit && exit->request->timeout != Request().timeout ? exit->request->timeout : kExitTimeout;
  const auto done = context.worker.Post(
      [&context, exit, timeout] {
        const std::lock_guard turn(context.runner.turn());
        Diagnosed([&] { context.FlushCache(); });
        Occasion occasion{Trigger::kExit};
        occasion.timeout = timeout;
        if (exit) Fire(context, *exit, occasion);
      },
      Worker::Urgency::kUrgent);
  if (done.wait_for(timeout + kWritingPatience) != std::future_status::ready) {
    throw Failure(StatusCode::kOverBudget, "the last reports are overdue, and the JVM exits without them");
  }
}

void StopTasks(AgentContext& context) {
  context.runner.stopping().Cancel(kShuttingDown);
  const std::unique_lock turn(context.runner.turn(), kHelperPatience);
}

}  // namespace heapcensus::agent
