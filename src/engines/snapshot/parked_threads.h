#pragma once

#include <vector>

#include "analysis/traversal/work_list.h"
#include "hotspot/stack_chunks.h"

namespace heapcensus::snapshot {

/// Gets the stack roots of parked virtual threads, in the helper.
///
/// Their frames lie in heap objects. Until a collection has moved those, only the JVM can decode them,
/// which it does when its walk visits the thread. Letting it walk the whole heap would be slow, and would
/// write to every object. So the helper's own reader finds the threads, and leads the JVM's walk from one to
/// the next: it puts the next thread in the `name` field of the thread being visited, in its private copy of
/// the heap, and restores the field once the JVM has read it.
class ParkedThreads {
 public:
  /// The walk is about to report the fields of `first_thread`. What is found is added to `roots`.
  ParkedThreads(hotspot::HeapReader heap, hotspot::Address first_thread,
                MappedVector<hotspot::ReportedRoot>& roots);

  /// How many threads' stacks the JVM had to decode.
  std::uint64_t decoded_by_jvm() const { return decoded_by_jvm_; }

  /// Whether the walk should report a field that leads to the next thread.
  bool awaits_field() const { return next_ != 0; }

  /// The walk reported an object on the current thread's stack.
  void OnStackRoot(hotspot::ReportedRoot root);
  /// The walk has reported the current thread's stack, and its fields come next. False if no thread is left.
  bool OnStackEnd();
  /// The walk reported a field of the current thread. True if it is to visit that object.
  bool OnField(hotspot::Address object);

 private:
  void Reach(Node node);
  void AddLocal(hotspot::Address thread, hotspot::ReportedRoot local);
  Node FindNext();

  hotspot::HeapReader heap_;
  hotspot::StackChunks chunks_{heap_};
  MappedVector<hotspot::ReportedRoot>& roots_;
  NodeSet seen_;
  NodeSet visited_;  // Threads whose stacks are known.
  WorkList work_;
  std::vector<bool> class_seen_;
  std::vector<Node> found_;

  std::uint64_t decoded_by_jvm_ = 0;
  hotspot::Address current_;  // The thread that the JVM is visiting.
  hotspot::Address next_ = 0;
  hotspot::Address borrowed_slot_ = 0;
  hotspot::Address borrowed_value_ = 0;
};

}  // namespace heapcensus::snapshot
