#include "census/planner.h"

#include <cstdint>
#include <utility>

#include "base/failure.h"

namespace heapcensus {

void Planner::Run() {
  if (!inquiry_.query.request.shallow) {
    if (TrySnapshot()) return;
    if (inquiry_.query.request.command == Command::kWaste) ThrowIfFailed(last_failure_);
    if (last_failure_.code() != StatusCode::kOverBudget && TryGraph()) return;
  }
  FinishShallow();
}

bool Planner::TrySnapshot() {
  if (snapshots_ == nullptr) return false;
  if (Accept(snapshots_->Full(inquiry_), Engine::kSnapshot)) return true;
  if (last_failure_.code() != StatusCode::kOverBudget) {
    has_snapshot_broken_ = true;
    answer_.report.warnings.push_back("the snapshot engine failed: " + last_failure_.message());
  }
  return false;
}

bool Planner::TryGraph() {
  if (walks_ == nullptr) return false;
  budget_.AssessMemory();
  std::uint64_t objects = walks_->MostLikelyObjects();
  const auto spare = [&] { return shallow_ ? Millis::zero() : walks_->ShallowPause(objects); };
  const auto room = [&] {
    return Guarded([&] { walks_->RequireRoomForGraph(inquiry_.query.request, objects, spare()); });
  };
  if (last_failure_ = room(); !last_failure_.ok()) {
    // The heap may hold far fewer objects. Counting them gives the fallback too.
    TakeShallow();
    objects = shallow_->findings->census.totals.count;
    if (last_failure_ = room(); !last_failure_.ok()) return false;
  }
  return Accept(walks_->Full(inquiry_, spare()), Engine::kJvmti);
}

void Planner::TakeShallow() {
  if (shallow_) return;
  budget_.AllowLastStep();
  Query query = inquiry_.query;
  LimitRows(query, budget_);
  if (snapshots_ != nullptr) {
    shallow_ = snapshots_->Shallow(query);
    shallow_engine_ = Engine::kSnapshot;
  }
  const auto is_broken = [](StatusCode code) {
    return code == StatusCode::kInternal || code == StatusCode::kUnavailable;
  };
  budget_.CheckCancelled();
  if (walks_ != nullptr &&
      (!shallow_ || (!shallow_->findings && is_broken(shallow_->status.code()) &&
                     (has_snapshot_broken_ || last_failure_.code() != StatusCode::kOverBudget)))) {
    shallow_ = walks_->Shallow(query);
    shallow_engine_ = Engine::kJvmti;
  }
  if (shallow_.value().findings) return;
  const Status& status = shallow_->status;
  if (status.code() != StatusCode::kOverBudget) ThrowIfFailed(status);
  const bool adds_nothing = last_failure_.ok() || last_failure_.message() == status.message();
  throw Failure(status.code(), "no report: {}{}", adds_nothing ? "" : last_failure_.message() + "; and ",
                status.message());
}

void Planner::FinishShallow() {
  TakeShallow();
  Report& report = answer_.report;
  report.shallow = true;
  if (!inquiry_.query.request.shallow) {
    report.complete = false;
    report.warnings.push_back(
        "this is a shallow histogram, with garbage counted and no retained sizes or referrers: " +
        last_failure_.message());
  }
  shallow_->findings->missing.clear();  // The warning above says more.
  Adopt(std::move(*shallow_), shallow_engine_, budget_, answer_);
}

bool Planner::Accept(Attempt attempt, Engine engine) {
  last_failure_ = attempt.status;
  return Adopt(std::move(attempt), engine, budget_, answer_);
}

}  // namespace heapcensus
