#include "engines/snapshot/snapshotter.h"

#include <algorithm>

#include "base/failure.h"
#include "driver/budget.h"
#include "engines/snapshot/fork.h"
#include "engines/snapshot/held_safepoint.h"
#include "system/huge_pages.h"

namespace heapcensus::snapshot {
namespace {

constexpr Millis kForkPerGiB{15};
constexpr Millis kForkPerGiBOfHugePages{1};
constexpr Millis kPausePerThread{0.015};
constexpr std::uint64_t kHelperBaseBytes = 1 << 20;
constexpr std::uint64_t kMarkingBaseBytes = 1 << 20;

// Joining pages takes a new huge page before it frees the small ones. It frees more than it takes: a huge
// page of which a part was copied stays charged in full beside that copy.
constexpr std::uint64_t kHeadroomToRestore = 8 << 20;
constexpr double kRestorerShareOfQuota = 0.25;

}  // namespace

ForkCost EstimateFork(const hotspot::SnapshotPlan& plan, std::size_t threads) {
  const std::uint64_t used = plan.spaces.UsedBytes();
  const std::uint64_t copied = plan.heap_file ? used : 0;
  const std::uint64_t committed = used - copied + hotspot::BytesIn(plan.spaces.Free());
  const std::uint64_t resident = ResidentBytes().value_or(committed);
  const std::uint64_t outside_heap = resident - std::min(resident, committed);
  const std::uint64_t in_heap = std::min(resident, plan.spaces.is_stable_at_safepoint() ? used : committed);
  const Millis copying =
      (plan.huge_pages ? kForkPerGiBOfHugePages : kForkPerGiB) * static_cast<double>(in_heap) +
      kForkPerGiB * static_cast<double>(outside_heap);
  // Page tables take 8 bytes for a page of 4 KiB, and a whole page for every other stack. Marking takes a bit
  // for each place where an object can start.
  return {copying / 0x1p30 + kPausePerThread * static_cast<double>(threads),
          kHelperBaseBytes + (in_heap + outside_heap) / 512 + threads * 2048,
          kMarkingBaseBytes + (used >> plan.layout.objects.alignment_shift) / 8,
          used,
          copied,
          copied == 0 ? Millis::zero() : SharedHeap::PauseToCopy(copied),
          plan.huge_pages ? Millis::zero() : kForkPerGiB * static_cast<double>(in_heap) / 0x1p30};
}

Snapshotter::Snapshotter(const hotspot::Survey& survey, const RootWalker& walker)
    : tools_{survey, walker, hotspot::JvmLocks(survey.plan.value().library)} {}

helper::Outcome Snapshotter::Take(const Job& job, Budget& budget, const std::function<void()>& before_fork) {
  StopRestoringHugePages();
  helper::Outcome outcome;
  const Status status = Guarded([&] {
    outcome = RetryWhileStuck(tools_.locks, [&] {
      before_fork();
      return TakeOnce(job, budget);
    });
  });
  if (!status.ok()) outcome.attempt.status = status;
  RestoreHugePagesSoon();
  return outcome;
}

helper::Outcome Snapshotter::TakeOnce(const Job& job, Budget& budget) {
  const MemoryGauge gauge(budget);
  Fork fork(tools_, job, {}, budget);
  std::optional<bool> in_helper;
  WalkWhenSettled(tools_, budget, [&](const ReportedReference& reference) -> jint {
    if (!in_helper) {
      CheckFirstReference(reference);
      in_helper = fork.Split();
    }
    return *in_helper ? fork.InHelper(reference) : JVMTI_VISIT_ABORT;
  });
  if (!in_helper) hotspot::Mismatch("its walk ended before the fork");
  // The JVM keeps what it took for searching the frames for some seconds.
  if (tools_.survey.biased_locking) budget.Hold(gauge.UsedBytes());
  return fork.Await();
}

void Snapshotter::WhileStopped(std::span<const jobject> own_locals, Budget& budget,
                               const std::function<void(const JobRunner&)>& work) {
  StopRestoringHugePages();
  const Status status = Guarded([&] { HoldSafepoint(tools_, own_locals, budget, work); });
  RestoreHugePagesSoon();
  ThrowIfFailed(status);
}

void Snapshotter::StopRestoringHugePages() {
  const std::lock_guard lock(restorer_mutex_);
  restorer_ = {};
}

void Snapshotter::RestoreHugePagesSoon() {
  const hotspot::SnapshotPlan& plan = tools_.survey.plan.value();
  if (!plan.huge_pages) return;
  const auto restore = [heap = plan.layout.objects.heap](const std::stop_token& stop) {
    const Container container;
    Throttle throttle(CLOCK_THREAD_CPUTIME_ID,
                      container.CpuQuota().value_or(1 / kRestorerShareOfQuota) * kRestorerShareOfQuota);
    RestoreHugePages(heap.begin, heap.end, [&] {
      std::this_thread::sleep_until(throttle.NextStart());
      return !stop.stop_requested() && container.HeadroomBytes().value_or(0) > kHeadroomToRestore;
    });
  };
  // Without a thread, or after a fault, the pages stay split. That costs only speed.
  const std::lock_guard lock(restorer_mutex_);
  static_cast<void>(Guarded([&] {
    restorer_ = std::jthread(
        [restore](const std::stop_token& stop) { static_cast<void>(Guarded([&] { restore(stop); })); });
  }));
}

}  // namespace heapcensus::snapshot
