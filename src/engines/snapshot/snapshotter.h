#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

#include "engines/snapshot/fork.h"

namespace heapcensus::snapshot {

/// Makes frozen copies of one JVM. It lasts as long as that, because it learns which locks to hold over a
/// fork.
///
/// It forks in the first callback of the JVM's walk, and the JVM's process then abandons the walk, which ends
/// the pause. The helper lets the JVM's code go on and report the roots, so the pause does not grow with the
/// stacks.
class Snapshotter {
 public:
  /// `survey` has a plan. Both must outlive this.
  Snapshotter(const hotspot::Survey& survey, const RootWalker& walker);

  /// Pauses the JVM for a fork, and has the job done while the application runs. `before_fork` may refuse
  /// each attempt.
  helper::Outcome Take(const Job& job, Budget& budget, const std::function<void()>& before_fork);

  /// See HoldSafepoint.
  void WhileStopped(std::span<const jobject> own_locals, Budget& budget,
                    const std::function<void(const JobRunner&)>& work);

 private:
  helper::Outcome TakeOnce(const Job& job, Budget& budget);
  void StopRestoringHugePages();
  void RestoreHugePagesSoon();

  ForkTools tools_;
  std::mutex restorer_mutex_;
  std::jthread restorer_;
};

/// What a fork of this JVM costs as it is now.
struct ForkCost {
  Millis pause;
  std::uint64_t memory_bytes;   ///< For any job.
  std::uint64_t marking_bytes;  ///< On top of that, to find the live objects.
  std::uint64_t heap_used_bytes;
  // On top of the first two, for ZGC's shared heap, unless the JVM stays stopped.
  std::uint64_t copy_bytes;
  Millis copy_pause;
  Millis small_pages_pause;  ///< The part of `pause` that huge pages would nearly save.
};

ForkCost EstimateFork(const hotspot::SnapshotPlan& plan, std::size_t threads);

}  // namespace heapcensus::snapshot
