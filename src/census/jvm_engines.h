#pragma once

#include "census/frame_search.h"
#include "driver/planner.h"
#include "driver/task_runner.h"
#include "jvmti/walk.h"

namespace heapcensus {

/// The snapshot and jvmti engines, as one task may use them: what each method costs, and how it is run.
class JvmEngines final : public Engines {
 public:
  /// For a JVM that runs on.
  JvmEngines(Jvm jvm, Abilities& abilities, const Task& task, const std::function<jarray()>& small_array,
             Budget& budget);
  /// For a JVM that is held stopped, which only `run_held` can reach.
  JvmEngines(snapshot::JobRunner run_held, Abilities& abilities, std::size_t threads, Budget& budget);

  bool Offers(Method method, const Task& task) override;
  Attempt Try(Method method, const Task& task, const std::optional<Findings>& so_far) override;

  /// The helper's account of the process. If no attempt has made one, this does, with the JVM stopped if need
  /// be. Throws a Failure.
  helper::SentAccount Account(const native::Outline& outline);

 private:
  Attempt Keep(helper::Outcome outcome);

  // These are in snapshot_methods.cc,
  Attempt Snapshot(const Task& task);
  Attempt StoppedSnapshot(const Task& task, const std::optional<Findings>& so_far);
  Attempt Scan(const Task& task);
  Attempt Run(const snapshot::Job& job, std::string_view what);
  Attempt RunStopped(const snapshot::Job& job, Millis work, std::string_view what);
  snapshot::ForkCost Cost() const { return snapshot::EstimateFork(abilities_.survey.plan.value(), threads_); }
  bool has_shared_heap() const { return abilities_.survey.plan.value().heap_file.has_value(); }

  // and these in walk_methods.cc.
  Attempt FullWalk(const Task& task);
  Attempt ShallowWalk(const Task& task);
  /// Few heaps have more objects than this, so estimates from it err on the safe side.
  std::uint64_t MostLikelyObjects() const;
  Millis ShallowPause(std::uint64_t objects) const;

  Abilities& abilities_;
  Budget& budget_;
  std::optional<Jvm> jvm_;  // This and the next two are absent while the JVM is held,
  std::optional<FrameSearch> search_;
  WalkGuard guard_;
  snapshot::JobRunner run_held_;  // and this is set.
  std::vector<ObjectHandle> subjects_;
  bool takes_snapshots_ = true;
  std::size_t threads_ = 0;
  std::optional<Findings> shallow_walk_;
  std::optional<helper::SentAccount> account_;
};

}  // namespace heapcensus
