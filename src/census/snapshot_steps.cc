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

// On a quick machine. On a slow one, the pause is ended at maxpause.
constexpr Millis kHeldSuspectsPerObject{60e-6};
constexpr Millis kLeastMarkingPerGiB{300};
constexpr std::uint64_t kUsualObjectBytes = 40;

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
  std::vector<jobject> subjects;
  subjects.reserve(inquiry.subjects.size());
  for (ObjectHandle subject : inquiry.subjects) subjects.push_back(static_cast<jobject>(subject));
  const Query& query = inquiry.query;
  Attempt running = Analyse(query, subjects, WantsRebuilding(inquiry));
  const bool is_shared = abilities_.survey.plan->heap_file.has_value() && search_ != nullptr;
  // Between marking and clearing references, ZGC has softly held objects that it no longer keeps whole.
  if (abilities_.survey.collector == hotspot::Collector::kZgc && !running.findings &&
      running.status.code() != StatusCode::kOverBudget &&
      running.status.code() != StatusCode::kUnknownClass && !query.dump)
    running = Analyse(query, subjects, WantsRebuilding(inquiry));
  const bool lacks_suspects = (query.wants_suspects || query.request.command == Command::kSuspects) &&
                              !(running.findings && running.findings->census.suspects);
  if (is_shared) {
    const bool has_failed = running.status.code() == StatusCode::kOverBudget &&
                            (!running.findings || lacks_suspects) && !(running.findings && query.dump);
    return AdvisedOnZgc(has_failed && budget_.time_left() > Millis::zero()
                            ? AnalyseInPlace(query, subjects, std::move(running))
                            : std::move(running));
  }
  const bool may_hold = search_ != nullptr && subjects.empty() && !query.request.max_memory_bytes &&
                        budget_.time_left() > Millis::zero();
  if (!lacks_suspects || !may_hold || running.status.code() != StatusCode::kOverBudget) return running;
  Attempt held = AnalyseHeld(query, running);
  if (held.findings && held.findings->census.suspects) {
    held.findings->notes.emplace_back(
        "the application was stopped until the suspects were found, because the container has no room for "
        "the pages that it would have changed meanwhile");
    return held;
  }
  if (!running.findings) running.findings = std::move(held.findings);
  if (held.status.message() != running.status.message()) {
    running.status = {held.status.code(),
                      fmt::format("{}; and {}", running.status.message(), held.status.message())};
  }
  return running;
}

Attempt SnapshotSteps::Analyse(const Query& query, std::span<const jobject> subjects, bool wants_rebuilding) {
  const hotspot::Survey& survey = abilities_.survey;
  const bool wanted = survey.walks_rebuild_objects && wants_rebuilding;
  // Where the frames cannot be read, only rebuilding shows what such objects hold.
  const bool needed = survey.walks_rebuild_objects && !survey.stacks;
  const bool rebuilds = (wanted || needed) && HasRoomToRebuild() && IsCalm();
  const snapshot::Job job = snapshot::AnalysisJob(query, subjects, wanted && !rebuilds && !needed, budget_);
  Attempt attempt = Run(job, rebuilds ? OptimisedAway::kRebuild : OptimisedAway::kLeave, "a snapshot");
  if (attempt.findings && needed && !rebuilds) {
    attempt.findings->notes.emplace_back(
        "what is held only through an object that the JIT compiler optimised away is not counted");
  }
  return attempt;
}

// A stopped JVM copies no pages, so this needs only the analysis's own memory, and a small reserve.
Attempt SnapshotSteps::AnalyseHeld(Query query, const Attempt& running) {
  constexpr std::string_view kWhat = "finding suspects with the application stopped";
  const snapshot::ForkCost fork = Cost();
  const std::uint64_t objects =
      running.findings ? running.findings->census.totals.count : fork.heap_used_bytes / kUsualObjectBytes;
  const Status time = Guarded([&] {
    budget_.RequirePause(fork.pause + kHeldSuspectsPerObject * static_cast<double>(objects), kWhat);
  });
  if (!time.ok()) return {std::nullopt, time};
  query.only_essentials = true;
  return RunHeld(snapshot::AnalysisJob(query, {}, false, budget_), fork.memory_bytes + fork.marking_bytes,
                 kWhat);
}

Attempt SnapshotSteps::AnalyseInPlace(Query query, std::span<const jobject> subjects, Attempt copied) {
  constexpr std::string_view kWhat = "reading ZGC's heap with the application stopped";
  const snapshot::ForkCost fork = Cost();
  query.only_essentials = query.wants_suspects || query.request.command == Command::kSuspects;
  Attempt held{std::nullopt, Guarded([&] {
                 budget_.RequirePause(
                     fork.pause + kLeastMarkingPerGiB * (static_cast<double>(fork.heap_used_bytes) / 0x1p30),
                     kWhat);
               })};
  if (held.status.ok())
    held = RunHeld(snapshot::AnalysisJob(query, subjects, false, budget_),
                   fork.memory_bytes + fork.marking_bytes, kWhat);
  if (!held.findings) return {std::move(copied.findings), held.status};
  held.findings->notes.emplace_back(
      "the application was stopped for the whole analysis, because there is no room for a copy of ZGC's "
      "heap");
  return held;
}

Attempt SnapshotSteps::AdvisedOnZgc(Attempt attempt) const {
  constexpr Millis kWorthShortening{25};
  if (attempt.findings && abilities_.survey.plan->spaces.zgc()->is_generational() &&
      !abilities_.survey.is_newer_than_known && Cost().copy_pause > kWorthShortening)
    attempt.findings->notes.emplace_back(
        "launching the JVM with the agent's option privateheap would have made this pause much shorter");
  return attempt;
}

Attempt SnapshotSteps::RunHeld(const snapshot::Job& job, std::uint64_t bytes, std::string_view what) {
  Attempt attempt;
  const Status status = Guarded([&] {
    budget_.AssessMemory();
    const FrameSearch::Cost search = search_->OfFollowing(OptimisedAway::kLeave);
    search_->Require(search);
    budget_.RequireLightMemory(search.bytes + bytes, what);
    abilities_.snapshotter->WhileStopped({}, budget_,
                                         [&](const snapshot::JobRunner& run) { attempt = run(job).attempt; });
  });
  if (!status.ok()) attempt.status = status;
  return attempt;
}

bool SnapshotSteps::IsCalm() {
  bool is_calm = false;
  return Guarded([&] { is_calm = search_->IsCalm(); }).ok() && is_calm;
}

bool SnapshotSteps::HasRoomToRebuild() {
  return search_ != nullptr &&
         Guarded([&] {
           const FrameSearch::Cost search = search_->OfFollowing(OptimisedAway::kRebuild);
           const snapshot::ForkCost fork = Cost();
           // It must not take what the report itself needs.
           budget_.RequirePause(search.pause + 2 * (fork.pause + fork.copy_pause), "rebuilding");
           budget_.RequireMemory(
               2 * (search.bytes + fork.memory_bytes + fork.marking_bytes) + fork.copy_bytes, "rebuilding");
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
  if (!marked.findings && marked.status.code() == StatusCode::kOverBudget && search_ != nullptr &&
      abilities_.survey.plan->heap_file)
    marked = AnalyseInPlace(query, {}, std::move(marked));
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
  return RunHeld(job, fork.memory_bytes, kWhat);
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
    snapshot::ForkCost fork = Cost();
    if (search_ != nullptr) {
      fork.pause += fork.copy_pause;
      fork.memory_bytes += fork.copy_bytes;
    }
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
