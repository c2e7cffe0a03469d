#include "hotspot/backtraces.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace heapcensus::hotspot {
namespace {

constexpr Address kMethodBelowFp = 3 * kWord;

}  // namespace

Backtraces::Backtraces(const HeapReader& heap, const StackReader& stacks)
    : heap_(heap), frames_(stacks.frames) {
  for (const Address thread : stacks.threads.All()) {
    for (const Address object : {stacks.threads.Object(thread, heap.references()),
                                 stacks.threads.Mounted(thread, heap.references())}) {
      if (object != 0) running_[heap.NodeAt(object)] = thread;
    }
  }
}

std::vector<StackFrame> Backtraces::Of(Node thread) const {
  std::vector<StackFrame> trace;
  if (const auto found = running_.find(thread); found != running_.end()) {
    frames_.ForEachCompiled(
        found->second, [&](const CompiledFrame& frame) { AddCompiled(frame.blob, frame.pc, trace); },
        [&](Address frame_pointer) { AddInterpreted(frame_pointer, trace); });
  }
  const auto follow = [&](Node node, std::string_view field) {
    const Address slot = node == kNoNode ? 0 : heap_.FieldSlot(heap_.Read(node), field);
    return slot == 0 || heap_.references().InField(slot) == 0
               ? kNoNode
               : heap_.NodeAt(heap_.references().InField(slot));
  };
  const bool is_virtual = heap_.Read(thread).shape->kind == ClassShape::Kind::kVirtualThread;
  // A carrier's stack has the frames of its virtual thread on top of its own.
  const auto entry =
      std::ranges::find(trace, "jdk.internal.vm.Continuation.enterSpecial", &StackFrame::method);
  if (!is_virtual) return {entry == trace.end() ? trace.begin() : entry + 1, trace.end()};
  trace.erase(entry, trace.end());
  for (Node chunk = follow(follow(thread, "cont"), "tail"); chunk != kNoNode; chunk = follow(chunk, "parent"))
    AddChunk(heap_.Read(chunk), trace);
  return trace;
}

void Backtraces::AddInterpreted(Address frame_pointer, std::vector<StackFrame>& trace) const {
  // Which slot has the address of the bytecode depends on the JDK and the processor. In a stack chunk, too,
  // it is an address.
  const Address method_id = frame_pointer - kMethodBelowFp;
  const Range code = heap_.metadata().Bytecodes(method_id);
  std::int64_t bytecode = code.bytes() == 0 ? -1 : 0;
  for (Address slot = frame_pointer - 7 * kWord; slot >= frame_pointer - 10 * kWord && bytecode == 0;
       slot -= kWord) {
    if (code.Contains(Load(slot))) bytecode = static_cast<std::int64_t>(Load(slot) - code.begin);
  }
  trace.push_back(heap_.metadata().DescribeFrame(method_id, bytecode));
}

void Backtraces::AddCompiled(Address blob, Address pc, std::vector<StackFrame>& trace) const {
  for (const auto& [method_id, bytecode] : frames_.code().Scopes(blob, pc))
    trace.push_back(heap_.metadata().DescribeFrame(method_id, bytecode));
}

// The frames lie as on a stack, but an interpreted frame's pointers into it are relative, and count in words.
void Backtraces::AddChunk(const HeapReader::Object& chunk, std::vector<StackFrame>& trace) const {
  const CodeCache& code = frames_.code();
  const Address start = chunk.address + chunk.shape->fixed_bytes;
  const auto place = [&](std::string_view field) {
    return start + Load<std::uint32_t>(heap_.FieldSlot(chunk, field)) * kWord;
  };
  const Address end =
      heap_.FieldSlot(chunk, "bottom") != 0 ? place("bottom") : place("size") - (place("argsize") - start);
  Address sp = place("sp");
  Address whole_sp = sp;  // An interpreted callee may have lowered `sp`.
  for (Address pc = Load(heap_.FieldSlot(chunk, "pc")); sp + 2 * kWord < end; pc = Load(sp - kWord)) {
    Address caller_sp = 0;
    if (code.IsInterpreter(pc)) {
      const Address link = sp - 2 * kWord;
      const Address fp = link + Load(link) * kWord;
      if (fp < sp + 8 * kWord || fp >= end) return;
      AddInterpreted(fp, trace);
      caller_sp = fp + 2 * kWord;
      whole_sp = fp + Load(fp - kWord) * kWord;
      // The outermost frame has only its own variables above it.
      if (!code.IsInterpreter(Load(fp + kWord)) && code.BlobAt(Load(fp + kWord)) == 0) return;
    } else {
      const Address blob = code.BlobAt(pc);
      if (blob == 0 || code.FrameBytes(blob) <= 0) return;
      if (code.IsJavaMethod(blob)) AddCompiled(blob, pc, trace);
      caller_sp = whole_sp += static_cast<Address>(code.FrameBytes(blob));
    }
    if (caller_sp <= sp || caller_sp > end) return;
    sp = caller_sp;
  }
}

}  // namespace heapcensus::hotspot
