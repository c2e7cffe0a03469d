#pragma once

#include <unordered_map>
#include <vector>

#include "hotspot/heap_reader.h"
#include "hotspot/survey.h"

namespace heapcensus::hotspot {

/// The frames of platform and virtual threads, and their stack traces. For the helper only.
class Backtraces {
 public:
  Backtraces(const HeapReader& heap, const StackReader& stacks);

  /// Visits the frames on the stack of one of the JVM's threads, innermost first. `is_virtual` is true for
  /// those of the virtual thread that it carries. Returns false if it met a frame that it does not know.
  bool ForEachOnStack(Address thread, const std::function<void(const Frame&, bool is_virtual)>& visit) const;

  /// Innermost first, with the methods that were inlined. It ends early at a frame that it does not know.
  std::vector<StackFrame> Of(Node thread) const;

 private:
  void Describe(const Frame& frame, std::vector<StackFrame>& trace) const;

  const HeapReader& heap_;
  const Frames& frames_;
  Address mounting_code_;
  std::unordered_map<Node, Address> running_;  // The JVM's record of each thread that has a stack.
};

}  // namespace heapcensus::hotspot
