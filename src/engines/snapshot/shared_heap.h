#pragma once

#include <cstdint>
#include <vector>

#include "driver/budget.h"
#include "hotspot/survey.h"
#include "system/pipe.h"

namespace heapcensus::snapshot {

/// Gives one helper a heap of its own where the JVM keeps that in shared memory, which a fork does not
/// freeze.
///
/// If the JVM runs on, the helper copies the pages in use while the JVM waits. If the JVM stays stopped, the
/// helper maps the heap's file privately, which costs nothing. Either way it has no shared mapping left, and
/// so cannot write to the JVM's heap, before it runs any of the JVM's code.
class SharedHeap {
 public:
  /// Before the pause. Takes the memory for the copy, unless the JVM stays stopped.
  SharedHeap(const hotspot::SnapshotPlan& plan, Budget& budget);
  SharedHeap(SharedHeap&&) = delete;
  ~SharedHeap();

  static Millis PauseToCopy(std::uint64_t bytes);

  /// Those that the helper needs.
  std::vector<int> Descriptors() const;
  /// At the safepoint, before the fork. Throws a Failure if the heap has outgrown the budget meanwhile.
  void CheckSize() const;
  /// In the JVM's process, after the fork. Throws a Failure if the copy takes too long.
  void AwaitCopy();
  /// In the helper.
  void MakeOwn();

 private:
  void Populate(std::uint64_t bytes) const;
  void FreeBuffer();

  const hotspot::SnapshotPlan& plan_;
  Budget& budget_;
  bool copies_;
  unsigned threads_;
  Range buffer_;
  Pipe buffer_freed_;
  Pipe copied_;
};

}  // namespace heapcensus::snapshot
