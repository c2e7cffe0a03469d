#pragma once

#include <cstddef>
#include <string_view>

#include "census/frame_search.h"
#include "driver/inquirer.h"

namespace heapcensus {

/// The steps that the snapshot engine offers for one inquiry. None forks unless its estimate fits the budget.
class SnapshotSteps {
 public:
  /// For a JVM that runs on.
  SnapshotSteps(Jvm jvm, Abilities& abilities, FrameSearch& search, Budget& budget);

  /// For a JVM that is held stopped.
  SnapshotSteps(snapshot::JobRunner run, Abilities& abilities, std::size_t threads, Budget& budget);

  Attempt Full(const Inquiry& inquiry);

  /// Counts and bytes by class, at the least cost.
  Attempt Shallow(Query query);

 private:
  Attempt Analyse(const Query& query, std::span<const jobject> subjects, bool wants_rebuilding);
  Attempt AnalyseHeld(Query query, const Attempt& running);
  /// For ZGC's shared heap, after an attempt with a copy.
  Attempt AnalyseInPlace(Query query, std::span<const jobject> subjects, Attempt copied);
  Attempt AdvisedOnZgc(Attempt attempt) const;
  Attempt Scan(const Query& query);
  Attempt RunHeld(const snapshot::Job& job, std::uint64_t bytes, std::string_view what);
  Attempt Run(const snapshot::Job& job, snapshot::OptimisedAway objects, std::string_view what);
  bool HasRoomToRebuild();
  bool IsCalm();
  snapshot::ForkCost Cost() const { return snapshot::EstimateFork(abilities_.survey.plan.value(), threads_); }

  Abilities& abilities_;
  FrameSearch* search_ = nullptr;  // Null while the JVM is held,
  snapshot::JobRunner run_held_;   // and this is set.
  std::size_t threads_;
  Budget& budget_;
};

}  // namespace heapcensus
