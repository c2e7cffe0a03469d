#include "hotspot/backtraces.h"

#include <algorithm>

#include "hotspot/stack_chunks.h"

namespace heapcensus::hotspot {

Backtraces::Backtraces(const HeapReader& heap, const StackReader& stacks)
    : heap_(heap),
      frames_(stacks.frames),
      mounting_code_(heap.metadata().CodeOf("jdk/internal/vm/Continuation", "enterSpecial")) {
  for (const Address thread : stacks.threads.All()) {
    for (const Address object : {stacks.threads.Object(thread, heap.references()),
                                 stacks.threads.Mounted(thread, heap.references())}) {
      if (object != 0) running_[heap.NodeAt(object)] = thread;
    }
  }
}

bool Backtraces::ForEachOnStack(Address thread, const std::function<void(const Frame&, bool)>& visit) const {
  // A carrier's stack has the frames of its virtual thread on top of its own.
  bool is_virtual = false;
  if (mounting_code_ != 0)
    frames_.ForEachOnStack(thread, mounting_code_, [&](const Frame& frame) {
      is_virtual = is_virtual || frame.blob == mounting_code_;
    });
  return frames_.ForEachOnStack(thread, mounting_code_, [&](const Frame& frame) {
    if (frame.blob == mounting_code_) is_virtual = false;
    visit(frame, is_virtual);
  });
}

std::vector<StackFrame> Backtraces::Of(Node thread) const {
  std::vector<StackFrame> trace;
  const bool is_virtual = heap_.Read(thread).shape->kind == ClassShape::Kind::kVirtualThread;
  if (const auto found = running_.find(thread); found != running_.end()) {
    ForEachOnStack(found->second, [&](const Frame& frame, bool of_virtual) {
      if (of_virtual == is_virtual && (frame.blob == 0 || frame.blob != mounting_code_))
        Describe(frame, trace);
    });
  }
  for (const StackChunk& chunk : is_virtual ? StackChunks(heap_).Of(thread) : std::vector<StackChunk>())
    frames_.ForEachInChunk(chunk.frames, chunk.pc, [&](const Frame& frame) { Describe(frame, trace); });
  return trace;
}

void Backtraces::Describe(const Frame& frame, std::vector<StackFrame>& trace) const {
  const Metadata& metadata = heap_.metadata();
  if (frame.blob != 0) {
    for (const auto& [method_id, bytecode] : frames_.code().Scopes(frame.blob, frame.pc))
      trace.push_back(metadata.DescribeFrame(method_id, bytecode));
    return;
  }
  // Which slot has the address of the bytecode depends on the JDK and the processor. In a stack chunk, too,
  // it is an address.
  const Range code = metadata.Bytecodes(frames_.MethodId(frame));
  std::int64_t bytecode = code.bytes() == 0 ? -1 : 0;
  for (Address slot = frame.link - 7 * kWord; slot >= frame.link - 10 * kWord && bytecode == 0;
       slot -= kWord) {
    if (code.Contains(Load(slot))) bytecode = static_cast<std::int64_t>(Load(slot) - code.begin);
  }
  trace.push_back(metadata.DescribeFrame(frames_.MethodId(frame), bytecode));
}

}  // namespace heapcensus::hotspot
