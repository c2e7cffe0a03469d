#include "engines/snapshot/snapshotter.h"

#include <algorithm>

#include "base/failure.h"
#include "driver/memory_gauge.h"
#include "engines/snapshot/held_safepoint.h"
#include "engines/snapshot/settled_walk.h"
#include "system/huge_pages.h"

namespace heapcensus::snapshot {
namespace {

// The last of them forks late, when the JVM has read the stacks and the helper needs few of its locks.
constexpr int kAttempts = 4;

constexpr Millis kForkPerGiB{15};
constexpr Millis kForkPerGiBOfHugePages{1};
constexpr Millis kPausePerThread{0.015};
constexpr std::uint64_t kHelperBaseBytes = 1 << 20;
constexpr std::uint64_t kMarkingBaseBytes = 1 << 20;

// Joining pages takes a new huge page before it frees the small ones.
constexpr std::uint64_t kHeadroomToRestore = 32 << 20;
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
          copied == 0 ? Millis::zero() : SharedHeap::PauseToCopy(copied)};
}

Snapshotter::Snapshotter(const hotspot::Survey& survey, const RootWalker& walker)
    : tools_{survey, walker, hotspot::JvmLocks(survey.plan.value().library)} {}

helper::Remains Snapshotter::Take(const Job& job, OptimisedAway objects, Budget& budget,
                                  const std::function<void(bool late)>& before_fork) {
  StopRestoringHugePages();
  helper::Remains remains;
  const Status status = Guarded([&] {
    remains = RetryWhileStuck(tools_.locks, kAttempts, [&](int made) {
      const bool late = job.needs_roots && made == kAttempts - 1;
      before_fork(late);
      return TakeOnce(job, late ? OptimisedAway::kRebuild : objects, late, budget);
    });
  });
  if (!status.ok()) remains.attempt.status = status;
  RestoreHugePagesSoon();
  return remains;
}

helper::Remains Snapshotter::TakeOnce(const Job& job, OptimisedAway objects, bool late, Budget& budget) {
  const MemoryGauge gauge(budget);
  Fork fork(tools_, job, objects, {}, budget);
  enum { kStarting, kRecording, kForked, kInHelper } state = kStarting;
  WalkWhenSettled(tools_, objects, budget, [&](const Sighting& sighting) -> jint {
    if (state == kStarting) {
      CheckFirstSighting(sighting);
      state = kRecording;
    }
    if (state == kRecording) {
      if (late && !RootCollector::IsPastThreads(sighting)) return fork.Record(sighting);
      state = fork.Split() ? kInHelper : kForked;
    }
    return state == kInHelper ? fork.InHelper(sighting) : JVMTI_VISIT_ABORT;
  });
  if (state != kForked) hotspot::Mismatch("its walk ended before the fork");
  // The JVM keeps what it took for searching the frames for some seconds.
  if (objects == OptimisedAway::kRebuild || tools_.survey.biased_locking) budget.Hold(gauge.UsedBytes());
  return fork.Await();
}

void Snapshotter::WhileStopped(std::span<const jobject> own_locals, Budget& budget,
                               const std::function<void(const JobRunner&)>& work) {
  StopRestoringHugePages();
  HoldSafepoint(tools_, own_locals, budget, work);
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
