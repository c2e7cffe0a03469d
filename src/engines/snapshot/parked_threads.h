#pragma once

#include <vector>

#include "analysis/traversal/work_list.h"
#include "hotspot/frame_roots.h"

namespace heapcensus::snapshot {

/// Gets the stack roots of parked virtual threads, in the helper.
///
/// Their frames lie in heap objects. Until a collection has moved those, only the JVM knows their live
/// variables, which it reports when its walk visits the thread. Letting it walk the whole heap would be slow,
/// and would write to every object. So the helper's own reader finds the threads, and leads the JVM's walk
/// from one to the next: it puts the next thread in the `name` field of the thread being visited, in its
/// private copy of the heap, and restores the field once the JVM has read it.
class ParkedThreads {
 public:
  /// The walk is about to report the fields of `first_thread`. What is found is added to `roots`.
  ParkedThreads(hotspot::HeapReader heap, Address first_thread, MappedVector<hotspot::ReportedRoot>& roots,
                hotspot::FrameRoots& frame_roots);

  /// Whether the walk should report a field that leads to the next thread.
  bool awaits_field() const { return next_ != 0; }

  /// The walk reported an object on the current thread's stack.
  void OnStackRoot(hotspot::ReportedRoot root);
  /// The walk has reported the current thread's stack, and its fields come next. False if no thread is left.
  bool OnStackEnd();
  /// The walk reported a field of the current thread. True if it is to visit that object.
  bool OnField(Address object);

 private:
  void Reach(Node node);

  Node FindNext();

  hotspot::HeapReader heap_;
  hotspot::FrameRoots& frame_roots_;
  MappedVector<hotspot::ReportedRoot>& roots_;
  NodeSet seen_;
  NodeSet visited_;  // Threads whose stacks are known.
  WorkList work_;
  std::vector<bool> class_seen_;
  std::vector<Node> found_;

  Address current_;  // The thread that the JVM is visiting.
  Address next_ = 0;
  Address borrowed_slot_ = 0;
  Address borrowed_value_ = 0;
};

}  // namespace heapcensus::snapshot
