#include "census/planner.h"

#include "base/failure.h"
#include "hotspot/snapshot_census.h"
#include "jvmti/graph_census.h"
#include "jvmti/shallow_census.h"

namespace heapcensus {
namespace {

constexpr std::string_view kJvmtiBlindSpots =
    "JVMTI hides what only call sites, method handles, hidden classes, loaders' own handles and some "
    "compiled frames hold, so that is not counted";

constexpr std::string_view kShallowFillers =
    "the JVM pads its heap with filler arrays, which are counted too, as int[] up to JDK 17";

/// Few heaps have smaller objects than this on average, so estimates from it err on the safe side.
std::uint64_t MostLikelyObjects(HeapUsage heap) { return heap.used_bytes / 32; }

void Adopt(Findings findings, Engine engine, Answer& answer) {
  answer.all_rows = std::move(findings.all_rows);
  answer.subjects = std::move(findings.subjects);
  answer.report.engine = engine;
  answer.report.census = std::move(findings.census);
  answer.report.notes = std::move(findings.notes);
  answer.report.warnings.insert(answer.report.warnings.end(), findings.warnings.begin(),
                                findings.warnings.end());
}

}  // namespace

Planner::Planner(Jvm jvm, const hotspot::Survey& survey, Question question, HeapUsage heap, Budget& budget)
    : jvm_(jvm), survey_(survey), question_(std::move(question)), heap_(heap), budget_(budget) {}

void Planner::Run(Answer& answer) {
  if (!question_.request.shallow) {
    if (TrySnapshot(answer)) return;
    // Where a snapshot is over budget, the jvmti engine's graph would be further over.
    if (last_failure_.code() != StatusCode::kOverBudget && TryGraph(answer)) return;
  }
  FinishShallow(answer);
}

bool Planner::TrySnapshot(Answer& answer) {
  const Engine asked = question_.request.engine;
  if (asked == Engine::kJvmti) return false;
  if (asked == Engine::kSnapshot && !survey_.plan) {
    throw Failure(StatusCode::kUnavailable, "the snapshot engine cannot run here: {}; use engine:auto",
                  survey_.obstacle);
  }
  if (!survey_.plan || (asked == Engine::kAuto && !survey_.obstacle.empty())) {
    answer.report.warnings.push_back("the snapshot engine was not used: " + survey_.obstacle);
    return false;
  }
  if (Accept(hotspot::SnapshotCensus(jvm_, *survey_.plan, question_, heap_, budget_), Engine::kSnapshot,
             answer)) {
    return true;
  }
  if (last_failure_.code() != StatusCode::kOverBudget) {
    answer.report.warnings.push_back("the snapshot engine failed: " + last_failure_.message());
  }
  return false;
}

bool Planner::TryGraph(Answer& answer) {
  budget_.AssessMemory();  // The helper may have been killed because memory ran short.
  std::uint64_t objects = MostLikelyObjects(heap_);
  if (!Guarded([&] { RequireRoomForGraph(objects); }).ok()) {
    // The heap may hold far fewer objects. Counting them gives the fallback too.
    TakeShallow();
    objects = shallow_->census.totals.count;
    last_failure_ = Guarded([&] { RequireRoomForGraph(objects); });
    if (!last_failure_.ok()) return false;
  }
  const Millis spare = ShallowPause(objects);
  if (!Accept(GraphCensus(jvm_, question_, addresses(), budget_, spare), Engine::kJvmti, answer))
    return false;
  answer.report.notes.emplace_back(kJvmtiBlindSpots);
  return true;
}

void Planner::FinishShallow(Answer& answer) {
  TakeShallow();
  answer.report.shallow = true;
  if (!question_.request.shallow) {
    answer.report.complete = false;
    answer.report.warnings.push_back(
        "this is a shallow histogram, with garbage counted and no retained sizes or referrers: " +
        last_failure_.message());
  }
  Adopt(std::move(*shallow_), Engine::kJvmti, answer);
  answer.report.notes.emplace_back(kShallowFillers);
}

bool Planner::Accept(Outcome outcome, Engine engine, Answer& answer) {
  budget_.CheckCancelled();
  if (outcome.status.code() == StatusCode::kUnknownClass) ThrowIfFailed(outcome.status);
  last_failure_ = outcome.status;
  if (!outcome.findings) return false;
  if (!outcome.findings->missing.empty()) {
    answer.report.complete = false;
    answer.report.warnings.push_back(fmt::format(
        "{} are missing: {}", fmt::join(outcome.findings->missing, " and "), outcome.status.message()));
  }
  Adopt(std::move(*outcome.findings), engine, answer);
  return true;
}

void Planner::TakeShallow() {
  if (shallow_) return;
  const Status status = Guarded([&] {
    budget_.RequirePause(ShallowPause(MostLikelyObjects(heap_)), "even a shallow histogram");
    shallow_ = ShallowCensus(jvm_, question_, budget_);
  });
  if (status.code() == StatusCode::kOverBudget) {
    throw Failure(status.code(), "no report: {}{}",
                  last_failure_.ok() ? "" : last_failure_.message() + "; and ", status.message());
  }
  ThrowIfFailed(status);
}

void Planner::RequireRoomForGraph(std::uint64_t objects) const {
  constexpr std::string_view kWhat = "a full report from the jvmti engine";
  const GraphCost cost = EstimateGraphCost(objects, addresses() != nullptr);
  budget_.CheckTime();
  budget_.RequirePause(cost.pause + ShallowPause(objects), kWhat);
  budget_.RequireMemory(cost.memory_bytes, kWhat);
}

Millis Planner::ShallowPause(std::uint64_t objects) const {
  if (shallow_) return Millis::zero();  // Already paid.
  return EstimateShallowPause(objects, survey_.collector == "ZGC" || survey_.collector == "Shenandoah");
}

const AddressSource* Planner::addresses() const {
  // Not where the snapshot engine has just failed, since the addresses may be why.
  const bool trusted =
      question_.request.engine == Engine::kAuto && survey_.addresses && !survey_.obstacle.empty();
  return trusted ? &*survey_.addresses : nullptr;
}

}  // namespace heapcensus
