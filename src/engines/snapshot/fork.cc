#include "engines/snapshot/fork.h"

#include <optional>
#include <vector>

#include "base/failure.h"
#include "engines/snapshot/fault_hook.h"
#include "hotspot/backtraces.h"

namespace heapcensus::snapshot {
namespace {

int stuck_descriptor = -1;  // In the helper.

}  // namespace

void CheckFirstSighting(const Sighting& sighting) {
  if (sighting.object.address == 0) hotspot::Mismatch("its heap callbacks show no addresses");

  if (sighting.kind != JVMTI_HEAP_REFERENCE_THREAD)
    hotspot::Mismatch("its walk does not start with the threads");
}

Fork::Fork(const ForkTools& tools, const Job& job, OptimisedAway objects, std::span<const jobject> own_locals,
           Budget& budget)
    : tools_(tools),
      plan_(tools.survey.plan.value()),
      job_(job),
      objects_(objects),
      budget_(budget),
      layout_(plan_.layout),
      roots_(tools.survey, layout_, own_locals),
      process_(hotspot::PrintVisitRings, job.descriptors),
      outbox_(process_.write_end()) {}

bool Fork::Split() {
  ReachStage(Stage::kBeforeFork, layout_);
  hotspot::KeptFromFork kept(plan_.spaces.is_stable_at_safepoint() ? plan_.spaces.Free()
                                                                   : std::vector<hotspot::Range>());
  {
    const hotspot::JvmLocks::Held held(tools_.locks);
    if (!process_.Fork(budget_.time_left())) return false;
  }
  if (const Status status = Guarded([&] { SettleIn(kept); }); !status.ok()) outbox_.End(status);
  return true;
}

void Fork::SettleIn(hotspot::KeptFromFork& kept) {
  kept.FillHoles();
  ReachStage(Stage::kForked, layout_);
  for (const hotspot::Range& range : plan_.spaces.Free()) hotspot::ReleasePages(range);
  if (!job_.needs_roots) return;
  stuck_descriptor = outbox_.descriptor();
  tools_.locks.ForbidWaiting([](hotspot::Address lock) { helper::Outbox::EndStuck(stuck_descriptor, lock); });
  tools_.walker.ShowAll(objects_, plan_.library);
}

jint Fork::InHelper(const Sighting& sighting) noexcept {
  if (!job_.needs_roots) RunJob({&sighting.object, 1});
  std::optional<jint> visit;
  if (const Status status = Guarded([&] { visit = roots_.Take(sighting); }); !status.ok())
    outbox_.End(status);
  if (!visit) RunJob(roots_.roots());
  return *visit;
}

void Fork::RunJob(std::span<const hotspot::ReportedRoot> roots) {
  // A fresh reader, since the JVM's barriers may have moved objects. It is never destroyed: the visit rings
  // point into it.
  std::optional<hotspot::HeapReader> heap;
  const Status status = Guarded([&] {
    heap.emplace(layout_, roots);
    if (job_.needs_roots) ReachStage(Stage::kRootsKnown, layout_);
    if (const auto& stacks = tools_.survey.stacks; stacks && job_.needs_roots)
      heap->UseBacktraces(std::bind_front(&hotspot::Backtraces::Of, hotspot::Backtraces(*heap, *stacks)));
    Snapshot snapshot{tools_.survey, plan_, layout_, *heap, roots_.notes(), outbox_};
    job_.run(snapshot);
  });
  if (heap && status.code() == StatusCode::kInternal) hotspot::PrintVisitRings(outbox_.descriptor());
  outbox_.End(status);
}

}  // namespace heapcensus::snapshot
