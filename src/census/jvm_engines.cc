#include "census/jvm_engines.h"

#include "base/failure.h"
#include "census/rebuild_guard.h"
#include "engines/snapshot/jobs.h"
#include "steps/steps.h"

namespace heapcensus {

JvmEngines::JvmEngines(Jvm jvm, Abilities& abilities, const Task& task,
                       const std::function<jarray()>& small_array, Budget& budget)
    : abilities_(abilities),
      budget_(budget),
      jvm_(jvm),
      search_(std::in_place, jvm.jni, abilities, budget),
      guard_(GuardAgainstRebuilding(jvm, abilities, *search_, small_array, task.trigger == Trigger::kOom,
                                    budget)),
      subjects_(task.subjects) {
  const Request& request = task.request;
  takes_snapshots_ = abilities.Snapshots(request.engine);
  if (!takes_snapshots_) return;
  threads_ = abilities.walker.TagOldestThreads(jvm.jni);
  // With biased locking and many frames, IterateThroughHeap costs less than any snapshot.
  const FrameSearch::Cost cost = search_->OfSnapshot();
  const bool pays = !request.shallow || cost.pause <= ShallowPause(MostLikelyObjects());
  takes_snapshots_ =
      NeedsOf(request.command).addresses || (pays && Guarded([&] { search_->Require(cost); }).ok());
}

JvmEngines::JvmEngines(snapshot::JobRunner run_held, Abilities& abilities, std::size_t threads,
                       Budget& budget)
    : abilities_(abilities), budget_(budget), run_held_(std::move(run_held)), threads_(threads) {}

bool JvmEngines::Offers(Method method, const Task& task) {
  if (method == Method::kWalk || method == Method::kShallowWalk) return jvm_.has_value();
  if (!takes_snapshots_) return false;
  const bool can_be_scanned = abilities_.survey.plan.value().spaces.can_be_scanned();
  const bool may_stop = jvm_ && budget_.time_left() > Millis::zero();
  switch (method) {
    case Method::kStoppedSnapshot:
      // Stopping saves ZGC's copy. With other collectors it saves only what the container would have lacked.
      return may_stop && (has_shared_heap() ||
                          (subjects_.empty() && !task.request.max_memory_bytes && !task.request.shallow));
    case Method::kScan:
    case Method::kGuidedScan:
      return can_be_scanned;
    case Method::kMarking:
      return !can_be_scanned;
    case Method::kStoppedMarking:
      return may_stop && has_shared_heap();
    default:
      return true;
  }
}

Attempt JvmEngines::Try(Method method, const Task& task, const std::optional<Findings>& so_far) {
  switch (method) {
    case Method::kSnapshot:
    case Method::kMarking:
      return Snapshot(task);
    case Method::kStoppedSnapshot:
    case Method::kStoppedMarking:
      return StoppedSnapshot(task, so_far);
    case Method::kScan:
      return Scan(task);
    case Method::kGuidedScan:
      return Run(snapshot::ScanJob(task, true, budget_), "even a shallow histogram");
    case Method::kWalk:
      return FullWalk(task);
    case Method::kShallowWalk:
      break;
  }
  return ShallowWalk(task);
}

}  // namespace heapcensus
