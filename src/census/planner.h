#pragma once

#include <optional>

#include "census/snapshot_steps.h"
#include "census/walk_steps.h"

namespace heapcensus {

/// Makes the best report that the JVM and the budgets allow, and throws a Failure where not even a shallow
/// histogram fits. A step down must be safer than what it replaces, so a snapshot that lacked time or memory
/// is followed only by a cheaper snapshot, and never by a walk inside the JVM.
class Planner {
 public:
  /// `snapshots` is null where that engine is not used, and `walks` while the JVM is held stopped.
  Planner(const Inquiry& inquiry, SnapshotSteps* snapshots, WalkSteps* walks, Budget& budget, Answer& answer)
      : inquiry_(inquiry), snapshots_(snapshots), walks_(walks), budget_(budget), answer_(answer) {}

  /// Fills in the census, the engine, and what is to be said about them.
  void Run();

 private:
  bool TrySnapshot();
  bool TryGraph();
  void TakeShallow();
  void FinishShallow();
  bool Accept(Attempt attempt, Engine engine);

  const Inquiry& inquiry_;
  SnapshotSteps* snapshots_;
  WalkSteps* walks_;
  Budget& budget_;
  Answer& answer_;
  bool has_snapshot_broken_ = false;
  Status last_failure_;
  std::optional<Attempt> shallow_;
  Engine shallow_engine_ = Engine::kJvmti;
};

}  // namespace heapcensus
