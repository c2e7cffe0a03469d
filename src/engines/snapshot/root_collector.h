#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engines/snapshot/parked_threads.h"
#include "engines/snapshot/root_walker.h"
#include "hotspot/survey.h"

namespace heapcensus::snapshot {

/// Gathers the roots from the JVM's walk, which reports the threads and their stacks first.
///
/// The walk is told to visit two objects only, the first two threads. It visits the second, the probe, once
/// it has reported every root. The first is a guard: the helper exits if the walk gets there, because
/// returning from the walk would run the JVM's code in a process that has none of its threads.
class RootCollector {
 public:
  /// `own_locals` are JNI local references that hold objects only for the sake of the report. If it
  /// `builds`, objects that the compiler has optimised away are counted too.
  RootCollector(const hotspot::Survey& survey, const hotspot::Layout& layout,
                std::span<const jobject> own_locals, bool builds)
      : survey_(survey), layout_(layout), own_locals_(own_locals), builds_(builds) {}

  /// Returns the visit flags, or nothing once the roots are complete. For the helper only.
  std::optional<jint> Take(const ReportedReference& reference);

  std::span<const hotspot::ReportedRoot> roots() const { return {roots_.begin(), roots_.size()}; }

  /// What the roots lack.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  jint TakeOfThreads(const ReportedReference& reference);
  std::optional<jint> TakeEdge(const ReportedReference& reference);
  void AddWhatTheWalkHides();
  bool IsOwnLocal(const ReportedReference& reference);

  const hotspot::Survey& survey_;
  const hotspot::Layout& layout_;
  std::span<const jobject> own_locals_;
  bool builds_;
  std::vector<Address> own_objects_;
  MappedVector<hotspot::ReportedRoot> roots_;
  std::vector<std::string> notes_;
  Address thread_ = 0;
  Address probe_ = 0;
  int threads_seen_ = 0;
  bool past_threads_ = false;
  std::optional<hotspot::FrameRoots> frame_roots_;
  std::optional<ParkedThreads> parked_;
};

}  // namespace heapcensus::snapshot
