#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "hotspot/code_cache.h"
#include "hotspot/java_threads.h"

namespace heapcensus::hotspot {

struct FrameSlot {
  Address address;
  bool narrow;
};

/// A frame of a Java or native method. Methods that were inlined into it have no frames of their own.
struct Frame {
  Address blob;  ///< 0 for an interpreted frame.
  Address pc;
  Address sp;
  Address link;  ///< Where it ends, with its caller's frame pointer and the return address.
  /// Of a compiled frame, all that its oop map shows. Of an interpreted one, only the monitors of a parked
  /// thread, since only the JVM knows which variables are live.
  std::span<const FrameSlot> references;
  std::span<const Address> saved_registers;  ///< For each register, where its value lies, or 0.
};

using OnFrame = std::function<void(const Frame&)>;

/// Walks frames on x86-64 and arm64, innermost first. It reads nothing outside the stack and the code cache,
/// so the JVM's own process may use it at a safepoint. A walk returns false if it had to stop at a frame that
/// it does not know.
class Frames {
 public:
  /// Throws a Failure on another processor, and if the JVM does not describe its frames.
  explicit Frames(const VmStructs& vm);

  const CodeCache& code() const { return code_; }
  /// Stands for a jmethodID: the address of a pointer to the frame's method.
  Address MethodId(const Frame& frame) const {
    return frame.blob != 0 ? code_.MethodId(frame.blob) : frame.link - 3 * kWord;
  }

  /// `mounting_code` is the blob of the method through which a carrier runs a virtual thread. With 0, the
  /// walk stops where such a thread has left the rest of its frames in the heap.
  bool ForEachOnStack(Address thread, Address mounting_code, const OnFrame& visit) const;
  /// `frames` lie in a stack chunk, and the innermost has got to `pc`.
  bool ForEachInChunk(Range frames, Address pc, const OnFrame& visit) const;

 private:
  class Cursor;

  CodeCache code_;
  int jdk_;
  Address anchor_;  // Where the thread, or a call from native code, records the last Java frame.
  Address call_anchor_;
  Address anchor_sp_;
  Address anchor_pc_;
  Address anchor_fp_;
  Address anchor_bytes_;
  Address stack_base_;
  Address stack_size_;
  Address thread_bytes_;
  Address call_return_pc_;
};

/// How many frames, of all platform threads, hold objects that the compiler has optimised away.
std::uint64_t CountFramesWithOptimisedAwayObjects(const JavaThreads& threads, const Frames& frames);

}  // namespace heapcensus::hotspot
