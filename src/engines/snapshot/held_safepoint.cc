#include "engines/snapshot/held_safepoint.h"

#include <memory>
#include <optional>
#include <semaphore>
#include <thread>
#include <utility>

#include "base/failure.h"
#include "engines/snapshot/fork.h"

namespace heapcensus::snapshot {
namespace {

/// Passes forks from the working thread to the JVM's. Semaphores, since the helper must inherit no held lock.
class ForkOrders {
 public:
  void Order(Fork& fork) {
    fork_ = &fork;
    ordered_.release();
    done_.acquire();
    ThrowIfFailed(status_);
  }

  void Close() {
    fork_ = nullptr;
    ordered_.release();
  }

  /// Returns the fork in a helper, and null in the JVM's process after Close.
  Fork* Serve() {
    for (ordered_.acquire(); fork_ != nullptr; ordered_.acquire()) {
      bool in_helper = false;
      status_ = Guarded([&] { in_helper = fork_->Split(); });
      if (in_helper) break;
      done_.release();
    }
    return fork_;
  }

 private:
  std::binary_semaphore ordered_{0};
  std::binary_semaphore done_{0};
  Fork* fork_ = nullptr;
  Status status_;
};

}  // namespace

helper::Outcome RetryWhileStuck(hotspot::JvmLocks& locks, const std::function<helper::Outcome()>& attempt) {
  constexpr int kAttempts = 4;
  for (int made = 1;; ++made) {
    helper::Outcome outcome = attempt();
    if (!outcome.stuck_on || outcome.attempt.findings) return outcome;
    locks.Learn(*outcome.stuck_on);
    if (made == kAttempts) return outcome;
  }
}

void HoldSafepoint(ForkTools& tools, std::span<const jobject> own_locals, Budget& budget,
                   const std::function<void(const JobRunner&)>& work) {
  ForkOrders orders;
  const JobRunner run = [&](const Job& job) {
    return RetryWhileStuck(tools.locks, [&] {
      Fork fork(tools, job, own_locals, budget);
      orders.Order(fork);
      return fork.Await();
    });
  };
  std::optional<Status> ending;
  Fork* in_helper = nullptr;
  std::thread working;  // Out here, so that the helper, which has no such thread, never destroys it.
  WalkWhenSettled(tools, budget, [&](const ReportedReference& reference) -> jint {
    if (in_helper != nullptr) return in_helper->InHelper(reference);
    if (ending) return JVMTI_VISIT_ABORT;
    CheckFirstReference(reference);
    budget.SetJvmStopped(true);
    working = std::thread([&] {
      ending = Guarded([&] { work(run); });
      orders.Close();
    });
    in_helper = orders.Serve();
    if (in_helper != nullptr) return in_helper->InHelper(reference);
    working.join();
    budget.SetJvmStopped(false);
    return JVMTI_VISIT_ABORT;
  });
  if (!ending) hotspot::Mismatch("its walk reported no thread");
  ThrowIfFailed(*ending);
}

}  // namespace heapcensus::snapshot
