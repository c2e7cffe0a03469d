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

void WriteLastReports(Desk& desk) {
  const std::shared_ptr<ArmedRequest> exit = desk.triggers.Get(Slot::kExit);
  if (!desk.worker.started() || (!exit && desk.records.State().cached_reports == 0)) {
    StopInquiries(desk);
    // A report that is being written is not cut off.
    if (std::unique_lock(desk.inquirer.turn(), kWritingPatience).owns_lock()) return;
    throw Failure(StatusCode::kIoError, "a report is still being written, and the JVM exits without its end");
  }
  // A request that gives a timeout means it for this report too.
  const auto timeout =
      exit && exit->request->timeout != Request().timeout ? exit->request->timeout : kExitTimeout;
  const auto done = desk.worker.Post(
      [&desk, exit, timeout] {
        const std::lock_guard turn(desk.inquirer.turn());
        Diagnosed([&] { desk.FlushCache(); });
        Occasion occasion{Trigger::kExit};
        occasion.timeout = timeout;
        if (exit) Fire(desk, *exit, occasion);
      },
      Worker::Urgency::kUrgent);
  if (done.wait_for(timeout + kWritingPatience) != std::future_status::ready) {
    throw Failure(StatusCode::kOverBudget, "the last reports are overdue, and the JVM exits without them");
  }
}

void StopInquiries(Desk& desk) {
  desk.inquirer.stopping().Cancel(kShuttingDown);
  const std::unique_lock turn(desk.inquirer.turn(), kHelperPatience);
}

}  // namespace heapcensus::agent
