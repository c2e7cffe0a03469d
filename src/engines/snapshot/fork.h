#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engines/snapshot/job.h"
#include "engines/snapshot/root_collector.h"
#include "engines/snapshot/shared_heap.h"
#include "hotspot/jvm_locks.h"

namespace heapcensus::snapshot {

/// What every fork of one JVM needs.
struct ForkTools {
  const hotspot::Survey& survey;
  const RootWalker& walker;
  hotspot::JvmLocks locks;
};

/// One helper process, from inside a callback of the JVM's walk to the end of its job.
class Fork {
 public:
  Fork(const ForkTools& tools, const Job& job, std::span<const jobject> own_locals, Budget& budget);

  /// On the JVM's own thread. Returns true in the helper, which must pass this reference and all later ones
  /// to InHelper.
  bool Split();

  /// Returns the visit flags. Once the job has its roots, this runs it and ends the process.
  jint InHelper(const ReportedReference& reference) noexcept;

  /// In the JVM's process, after Split.
  helper::Outcome Await() { return helper::Watch(process_, budget_); }

 private:
  std::vector<int> Descriptors() const;
  void SettleIn(hotspot::KeptFromFork& kept);
  void MakeAccount(const hotspot::ReportedRoot& any);
  void SettleInZgc(const hotspot::ZHeap& heap);
  [[noreturn]] void RunJob(std::span<const hotspot::ReportedRoot> roots);

  const ForkTools& tools_;
  const hotspot::SnapshotPlan& plan_;
  const Job& job_;

  Budget& budget_;
  hotspot::Layout layout_;
  RootCollector roots_;
  std::unique_ptr<SharedHeap> shared_heap_;
  helper::Process process_;
  helper::Outbox outbox_;
  std::optional<native::Account> account_;
};

/// Throws a Failure unless this is what a walk should report first.
void CheckFirstReference(const ReportedReference& reference);

/// RootWalker::Walk, at a moment that suits a fork. While ZGC is moving objects, this ends the pause at once
/// and tries again a little later. Throws a Failure if no such moment comes.
void WalkWhenSettled(const ForkTools& tools, Budget& budget,
                     const std::function<jint(const ReportedReference&)>& see);

}  // namespace heapcensus::snapshot
