#pragma once

#include <unordered_map>
#include <vector>

#include "hotspot/heap_reader.h"
#include "hotspot/survey.h"

namespace heapcensus::hotspot {

/// Reads the stack traces of threads from their frames, with the methods that were inlined. For the helper
/// only.
class Backtraces {
 public:
  Backtraces(const HeapReader& heap, const StackReader& stacks);

  /// Of a platform or virtual thread, innermost first. It ends early at a frame that it does not know.
  std::vector<StackFrame> Of(Node thread) const;

 private:
  void AddInterpreted(Address frame_pointer, std::vector<StackFrame>& trace) const;
  void AddCompiled(Address blob, Address pc, std::vector<StackFrame>& trace) const;
  void AddChunk(const HeapReader::Object& chunk, std::vector<StackFrame>& trace) const;

  const HeapReader& heap_;
  const Frames& frames_;
  std::unordered_map<Node, Address> running_;  // The JVM's record of each thread that has a stack.
};

}  // namespace heapcensus::hotspot
