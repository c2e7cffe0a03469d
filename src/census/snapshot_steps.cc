#include "census/snapshot_steps.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/failure.h"
#include "engines/snapshot/jobs.h"

namespace heapcensus {
namespace {

using snapshot::OptimisedAway;

// With too little memory for what a running JVM copies on write, a scan may keep it stopped for this long.
constexpr Millis kLongestHeldScan{500};
constexpr Millis kScanPerGiB{600};

/// A program or a hook that asks about its own objects expects those of its source code.
bool WantsRebuilding(const Inquiry& inquiry) {
  const Trigger trigger = inquiry.trigger;
  return trigger == Trigger::kApi || trigger == Trigger::kEnter || trigger == Trigger::kReturn ||
         (inquiry.query.request.command == Command::kCount && trigger != Trigger::kOom);
}

}  // namespace

SnapshotSteps::SnapshotSteps(Jvm jvm, Abilities& abilities, FrameSearch& search, Budget& budget)
    : abilities_(abilities),
      search_(&search),
      threads_(abilities.walker.TagOldestThreads(jvm.jni)),
      budget_(budget) {}

SnapshotSteps::SnapshotSteps(snapshot::JobRunner run, Abilities& abilities, std::size_t threads,
                             Budget& budget)
    : abilities_(abilities), run_held_(std::move(run)), threads_(threads), budget_(budget) {}

Attempt SnapshotSteps::Full(const Inquiry& inquiry) {
  const hotspot::Survey& survey = abilities_.survey;
  const bool wanted = survey.walks_rebuild_objects && WantsRebuilding(inquiry);
  // Where the frames cannot be read, only rebuilding shows what such objects hold.
  const bool rebuilds = (wanted || (survey.walks_rebuild_objects && !survey.stacks)) && HasRoomToRebuild();
  std::vector<jobject> subjects;
  subjects.reserve(inquiry.subjects.size());
  for (ObjectHandle subject : inquiry.subjects) subjects.push_back(static_cast<jobject>(subject));
  const snapshot::Job job =
      snapshot::AnalysisJob(inquiry.query, subjects, wanted && !rebuilds && survey.stacks, budget_);
  Attempt attempt = Run(job, rebuilds ? OptimisedAway::kRebuild : OptimisedAway::kLeave, "a snapshot");
  if (attempt.findings && survey.walks_rebuild_objects && !survey.stacks && !rebuilds) {
    attempt.findings->notes.emplace_back(
        "what is held only through an object that the JIT compiler optimised away is not counted");
  }
  return attempt;
}

bool SnapshotSteps::HasRoomToRebuild() {
  return search_ != nullptr &&
         Guarded([&] {
           const FrameSearch::Cost search = search_->OfFollowing(OptimisedAway::kRebuild);
           const snapshot::ForkCost fork = Cost();
           // It must not take what the report itself needs.
           budget_.RequirePause(search.pause + 2 * fork.pause, "rebuilding");
           budget_.RequireMemory(2 * (search.bytes + fork.memory_bytes + fork.marking_bytes), "rebuilding");
           search_->RequireHeapToRebuild();
         }).ok();
}

Attempt SnapshotSteps::Shallow(Query query) {
  query.request.shallow = true;
  query.wants_suspects = false;
  query.about_objects = ObjectQuery::kNone;
  if (abilities_.survey.plan->spaces.can_be_scanned()) {
    Attempt scanned = Scan(query);
    if (scanned.findings) scanned.findings->notes.emplace_back(kShallowFillersNote);
    // The collector may have left remains in the heap, which marking never meets.
    if (scanned.findings || scanned.status.code() != StatusCode::kInternal) return scanned;
  }
  if (query.request.command != Command::kCount && query.request.command != Command::kStats)
    query.request.command = Command::kHistogram;
  Attempt marked = Run(snapshot::AnalysisJob(query, {}, false, budget_), OptimisedAway::kLeave,
                       "even a shallow histogram");
  if (marked.findings)
    marked.findings->notes.emplace_back("this heap cannot be scanned, so only live objects are counted");
  return marked;
}

Attempt SnapshotSteps::Scan(const Query& query) {
  constexpr std::string_view kWhat = "even a shallow histogram";
  const snapshot::Job job = snapshot::ScanJob(query, budget_);
  const snapshot::ForkCost fork = Cost();
  const Millis held = fork.pause + kScanPerGiB * (static_cast<double>(fork.heap_used_bytes) / 0x1p30);
  if (search_ == nullptr || held > std::min(kLongestHeldScan, budget_.pause_left()))
    return Run(job, OptimisedAway::kLeave, kWhat);
  // A busy JVM can copy most of its young objects before the scan has passed them.
  if (fork.memory_bytes + fork.heap_used_bytes / 8 <= budget_.memory_bytes())
    return Run(job, OptimisedAway::kLeave, kWhat);
  Attempt attempt;
  const Status status = Guarded([&] {
    const FrameSearch::Cost search = search_->OfFollowing(OptimisedAway::kLeave);
    search_->Require(search);
    budget_.RequireLightMemory(search.bytes + fork.memory_bytes, kWhat);
    abilities_.snapshotter->WhileStopped({}, budget_,
                                         [&](const snapshot::JobRunner& run) { attempt = run(job).attempt; });
  });
  if (!status.ok()) attempt.status = status;
  return attempt;
}

Attempt SnapshotSteps::Run(const snapshot::Job& job, OptimisedAway objects, std::string_view what) {
  const auto require_room = [&](bool late) {
    budget_.CheckTime();
    FrameSearch::Cost search;
    if (search_ != nullptr) {
      search = search_->OfFollowing(late ? OptimisedAway::kRebuild : objects);
      search_->Require(search);
      if (late) search_->RequireHeapToRebuild();
    }
    const snapshot::ForkCost fork = Cost();
    budget_.RequirePause(search.pause + fork.pause, what);
    budget_.RequireMemory(search.bytes + fork.memory_bytes + (job.needs_roots ? fork.marking_bytes : 0),
                          what);
  };
  if (search_ != nullptr) return abilities_.snapshotter->Take(job, objects, budget_, require_room).attempt;
  Attempt attempt;
  const Status status = Guarded([&] {
    require_room(false);
    attempt = run_held_(job).attempt;
  });
  if (!status.ok()) attempt.status = status;
  return attempt;
}

}  // namespace heapcensus
