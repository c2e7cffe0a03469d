#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "hotspot/backtraces.h"
#include "hotspot/optimised_away.h"
#include "hotspot/stack_chunks.h"

namespace heapcensus::hotspot {

/// JVMTI reports the variables of frames, which is less than what threads hold. This adds the rest of what
/// the collector would find. For the helper only, inside the JVM's walk.
class FrameRoots {
 public:
  /// `heap` was made from `roots`. If it `builds`, optimised-away objects are put into the heap.
  FrameRoots(const Survey& survey, HeapReader heap, MappedVector<ReportedRoot>& roots, bool builds);

  /// `plain_thread` is the JVM's record of an application's thread. The objects in `own`, which is sorted,
  /// are held only for the sake of the report.
  void AddOfRunningThreads(Address plain_thread, const std::vector<Address>& own);

  /// Adds what a virtual thread's chunks hold. Returns false if the JVM must still report their variables.
  bool AddOfChunks(Node thread);

  /// After the walk. Returns notes on what the roots lack.
  std::vector<std::string> Finish();

 private:
  void AddOfThread(Address thread, const std::vector<FrameSlot>& scanned, const std::vector<Address>& own);
  void AddOfFrame(const Frame& frame, ReportedRoot holder, const OptimisedAwayObjects::SlotReader& read);
  void Add(Address object, ReportedRoot holder);
  bool IsPermanentClass(const HeapReader::Object& object);

  const Survey& survey_;
  HeapReader heap_;
  MappedVector<ReportedRoot>& roots_;
  std::optional<Backtraces> backtraces_;
  StackChunks chunks_{heap_};
  std::optional<OptimisedAwayObjects> optimised_away_;
  std::unordered_set<Node> reported_threads_;
  std::unordered_set<Node> known_;  // What JVMTI has reported of the thread that is being read.
  std::unordered_set<Address> slots_read_;
  std::unordered_map<Address, bool> is_permanent_;
  bool is_scanned_ = false;
  std::uint64_t unread_chunks_ = 0;
};

}  // namespace heapcensus::hotspot
