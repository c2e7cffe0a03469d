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

/// A frame of a compiled method. Methods that were inlined into it have no frames of their own.
struct CompiledFrame {
  Address blob;
  Address pc;
  std::span<const FrameSlot> references;  ///< None for a native method.
};

/// Walks the stacks of platform threads on x86-64 and arm64. It reads nothing outside a thread's stack and
/// the code cache, so the JVM's own process may use it at a safepoint.
class Frames {
 public:
  /// Throws a Failure on another processor, and if the JVM does not describe its frames.
  explicit Frames(const VmStructs& vm);

  const CodeCache& code() const { return code_; }

  /// Innermost first. Returns false if it had to stop at a frame that it does not know.
  /// `on_interpreted` gets the frame pointers of the other Java frames, in their turn.
  bool ForEachCompiled(Address thread, const std::function<void(const CompiledFrame&)>& visit,
                       const std::function<void(Address)>& on_interpreted = {}) const;

 private:
  class Cursor;

  CodeCache code_;
  Address anchor_;  // Where the thread, or a call from native code, records the last Java frame.
  Address call_anchor_;
  Address anchor_sp_;
  Address anchor_pc_;
  Address anchor_fp_;
  Address stack_base_;
  Address stack_size_;
  Address call_return_pc_;
};

/// How many frames, of all threads, hold objects that the compiler has optimised away.
std::uint64_t CountFramesWithOptimisedAwayObjects(const JavaThreads& threads, const Frames& frames);

}  // namespace heapcensus::hotspot
