#include "hotspot/snapshot_census.h"

#include "base/failure.h"
#include "hotspot/forking_walk.h"
#include "hotspot/helper_watch.h"

namespace heapcensus::hotspot {
namespace {

// A helper hangs if another thread held one of the JVM's locks at the fork, which is rare and passes.
constexpr int kAttempts = 3;

constexpr Millis kForkPerGiB{15};
constexpr Millis kForkPerGiBOfHugePages{1};
constexpr std::uint64_t kHelperBaseBytes = 2 << 20;

void RequireRoomToFork(const SnapshotPlan& plan, HeapUsage heap, const Budget& budget) {
  const std::uint64_t resident = ResidentBytes().value_or(heap.committed_bytes);
  const std::uint64_t outside_heap = resident - std::min(resident, heap.committed_bytes);
  const std::uint64_t in_heap =
      std::min(resident, plan.free_space.is_stable_at_safepoint() ? heap.used_bytes : heap.committed_bytes);
  const Millis pause =
      (plan.huge_pages ? kForkPerGiBOfHugePages : kForkPerGiB) * static_cast<double>(in_heap) +
      kForkPerGiB * static_cast<double>(outside_heap);
  budget.CheckTime();
  budget.RequirePause(pause / 0x1p30, "a snapshot");
  // Page tables take 8 bytes for a page of 4 KiB, and marking a bit for each place where an object can start.
  const std::uint64_t marks = (heap.used_bytes >> plan.layout.objects.alignment_shift) / 8;
  budget.RequireMemory(kHelperBaseBytes + (in_heap + outside_heap) / 512 + marks, "a snapshot");
}

}  // namespace

Outcome SnapshotCensus(Jvm jvm, const SnapshotPlan& plan, const Question& question, HeapUsage heap,
                       Budget& budget) {
  WatchResult result;
  const Status status = Guarded([&] {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      RequireRoomToFork(plan, heap, budget);
      HelperProcess helper;
      ForkingWalk walk(plan, question, budget, helper);
      walk.Run(jvm);
      result = WatchHelper(helper, budget, walk.bytes_used());
      if (!result.hung || result.outcome.findings) return;
    }
  });
  if (!status.ok()) result.outcome.status = status;
  return std::move(result.outcome);
}

}  // namespace heapcensus::hotspot
