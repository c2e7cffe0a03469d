#include "hotspot/frames.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace heapcensus::hotspot {

Frames::Frames(const VmStructs& vm)
    : code_(vm),
      jdk_(vm.Jdk()),
      anchor_(vm.Get({"JavaThread::_anchor"})),
      call_anchor_(vm.Get({"JavaCallWrapper::_anchor"})),
      anchor_sp_(vm.Get({"JavaFrameAnchor::_last_Java_sp"})),
      anchor_pc_(vm.Get({"JavaFrameAnchor::_last_Java_pc"})),
      anchor_fp_(vm.Get({"JavaFrameAnchor::_last_Java_fp"})),
      anchor_bytes_(vm.Get({"JavaFrameAnchor"})),
      stack_base_(vm.Get({"JavaThread::_stack_base"})),
      stack_size_(vm.Get({"JavaThread::_stack_size"})),
      thread_bytes_(vm.Get({"JavaThread"})),
      call_return_pc_(Load(vm.Get({"StubRoutines::_call_stub_return_address"}))) {
#if !defined(__x86_64__) && !defined(__aarch64__)
  Mismatch("its frames are known on x86-64 and arm64 only");
#endif
}

/// One frame at a time. Each step goes up the stack, or fails.
class Frames::Cursor {
 public:
  Cursor(const Frames& frames, Range stack, const OnFrame& visit)
      : frames_(frames),
        code_(frames.code_),
        stack_(stack),
        visit_(visit),
        saved_(code_.first_stack_place()) {}

  /// Follows one run of Java frames after the other. Native code lies between them.
  bool RunOnStack(Address thread, Address mounting_code) {
    for (Address anchor = thread + frames_.anchor_; Load(anchor + frames_.anchor_sp_) != 0;) {
      if (!MoveTo(Load(anchor + frames_.anchor_sp_))) return false;
      pc_ = Load(anchor + frames_.anchor_pc_) != 0 ? Load(anchor + frames_.anchor_pc_) : Load(sp_ - kWord);
      fp_ = Load(anchor + frames_.anchor_fp_);
      std::ranges::fill(saved_, 0);
      for (anchor = 0; anchor == 0;) {
        const Address blob = code_.BlobAt(pc_);
        if (blob == 0) return false;
        if (pc_ == frames_.call_return_pc_) {
          if (!IsOnStack(fp_ - kCallRecordBelowFp)) return false;
          anchor = Load(fp_ - kCallRecordBelowFp) + frames_.call_anchor_;
        } else if (code_.IsUpcall(blob)) {
          anchor = UpcallsAnchor(thread);
        } else if (!(code_.IsInterpreter(pc_)     ? LeaveInterpreted()
                     : code_.FrameBytes(blob) > 0 ? LeaveCompiled(blob)
                                                  : PassReturnBarrier(thread, mounting_code))) {
          return false;
        }
      }
      if (!IsOnStack(anchor) || !IsOnStack(anchor + frames_.anchor_fp_)) return false;
    }
    return true;
  }

  /// The frames lie as on a stack, but an interpreted frame's pointers into it are relative, in words.
  bool RunInChunk(Address sp, Address pc, Address end) {
    in_chunk_ = true;
    sp_ = sp;
    pc_ = pc;
    saved_[kFramePointerRegister] = sp - 2 * kWord;
    while (sp_ + 2 * kWord < end) {
      if (!code_.IsInterpreter(pc_)) {
        const Address blob = code_.BlobAt(pc_);
        if (blob == 0 || code_.FrameBytes(blob) <= 0 || !LeaveCompiled(blob)) return false;
        continue;
      }
      fp_ = Relative(saved_[kFramePointerRegister], 0);
      if (!IsOnStack(fp_)) return false;
      // The outermost frame has only its own variables above it.
      const bool is_last = Relative(fp_, kLocalsBelowFp) + kWord >= end;
      if (!LeaveInterpreted() || is_last) return is_last;
    }
    return true;
  }

 private:
  // The two processors' frames differ only in these. A register takes two places of an oop map.
#ifdef __aarch64__
  static constexpr std::uint32_t kFramePointerRegister = 2 * 29;
  static constexpr Address kCallRecordBelowFp = 8 * kWord;
  static constexpr Address kLocalsBelowFp = 9 * kWord;
#else
  static constexpr std::uint32_t kFramePointerRegister = 2 * 5;
  static constexpr Address kCallRecordBelowFp = 6 * kWord;
  static constexpr Address kLocalsBelowFp = 7 * kWord;
#endif
  static constexpr Address kMonitorsBelowFp = kLocalsBelowFp + 2 * kWord;
  /// No call passes more arguments on the stack, and no upcall saves more registers.
  static constexpr Address kSearchedBytes = 4096;
  static constexpr int kFirstJdkThatParksWithMonitors = 24;

  static Address Relative(Address base, Address below) { return base + Load(base - below) * kWord; }

  /// With room for a word on either side, and not in the guard pages at the stack's far end.
  bool IsOnStack(Address at) const {
    return at >= sp_ - 2 * kWord && at > stack_.begin && at + 2 * kWord <= stack_.end;
  }

  bool MoveTo(Address sp) {
    if (sp <= sp_ || !stack_.Contains(sp)) return false;
    sp_ = sp;
    return true;
  }

  /// At `link` lie the caller's frame pointer and the return address.
  bool Return(Address link, Address caller_sp) {
    if (!IsOnStack(link) || !MoveTo(caller_sp)) return false;
    saved_[kFramePointerRegister] = link;
    fp_ = Load(link);
    pc_ = Load(link + kWord);
    return true;
  }

  bool LeaveInterpreted() {
    if (!IsOnStack(fp_)) return false;
    slots_.clear();
    if (in_chunk_ && frames_.jdk_ >= kFirstJdkThatParksWithMonitors) {
      // A monitor is two words, of which the second is the object.
      for (Address at = Relative(fp_, kMonitorsBelowFp); at < fp_ - kMonitorsBelowFp; at += 2 * kWord)
        slots_.push_back({at + kWord, false});
    }
    visit_({0, pc_, sp_, fp_, slots_, saved_});
    return Return(fp_, in_chunk_ ? Relative(fp_, kWord) : Load(fp_ - kWord));
  }

  bool LeaveCompiled(Address blob) {
    const Address caller_sp = sp_ + static_cast<Address>(code_.FrameBytes(blob));
    if (!stack_.Contains(caller_sp)) return false;
    const bool is_java = code_.IsJavaMethod(blob);
    if (!code_.ReadOopMap(blob, pc_, map_) && is_java) {
      if (!IsOnStack(sp_ + code_.OriginalPcOffset(blob))) return false;
      pc_ = Load(sp_ + code_.OriginalPcOffset(blob));
      if (!code_.ReadOopMap(blob, pc_, map_)) return false;
    }
    slots_.clear();
    for (const OopMapEntry& entry : map_) {
      const Address slot = code_.SlotOf(entry.place, sp_, saved_);
      if (entry.kind != OopMapEntry::Kind::kSavedRegister) {
        if (stack_.Contains(slot)) slots_.push_back({slot, entry.kind == OopMapEntry::Kind::kNarrow});
      } else if (entry.saved_register < saved_.size()) {
        saved_[entry.saved_register] = slot;
      }
    }
    if (is_java || code_.IsNativeMethod(blob))
      visit_({blob, pc_, sp_, caller_sp - 2 * kWord, slots_, saved_});
    // A Java method saves no register for its caller but the frame pointer.
    if (is_java && std::exchange(registers_saved_, false)) std::ranges::fill(saved_, 0);
    registers_saved_ = registers_saved_ || !is_java;
    return Return(caller_sp - 2 * kWord, caller_sp);
  }

  /// A virtual thread's outermost frame on the stack returns to a stub that fetches more frames from the
  /// heap. Above its arguments lies the frame that mounted it, to which the JVM's record of the thread
  /// points.
  bool PassReturnBarrier(Address thread, Address mounting_code) {
    if (mounting_code == 0) return false;
    const auto bytes = static_cast<Address>(code_.FrameBytes(mounting_code));
    Address entry = 0;
    for (Address at = thread; at < thread + frames_.thread_bytes_; at += kWord) {
      const Address sp = Load(at);
      if (sp - sp_ < kSearchedBytes && IsOnStack(sp + bytes) && code_.BlobAt(Load(sp + bytes - kWord)) != 0)
        entry = std::max(entry, sp);
    }
    if (entry == 0) return false;
    visit_({mounting_code, 0, entry, entry + bytes - 2 * kWord, {}, saved_});
    return Return(entry + bytes - 2 * kWord, entry + bytes);
  }

  /// The frame of a call from a foreign function has the anchor of the frames below it, and then the thread.
  /// Where it has not, this gives an address that is not on the stack.
  Address UpcallsAnchor(Address thread) const {
    for (Address at = sp_; at < sp_ + kSearchedBytes && IsOnStack(at + frames_.anchor_bytes_); at += kWord) {
      const Address sp = Load(at + frames_.anchor_sp_);
      if (Load(at + frames_.anchor_bytes_) == thread && (sp == 0 || (sp > at && stack_.Contains(sp))))
        return at;
    }
    return stack_.end;
  }

  const Frames& frames_;
  const CodeCache& code_;
  Range stack_;
  const OnFrame& visit_;
  bool in_chunk_ = false;
  Address sp_ = 0;
  Address fp_ = 0;
  Address pc_ = 0;
  std::vector<Address> saved_;  // For each register, where the frame below has put it.
  bool registers_saved_ = false;
  std::vector<OopMapEntry> map_;
  std::vector<FrameSlot> slots_;
};

bool Frames::ForEachOnStack(Address thread, Address mounting_code, const OnFrame& visit) const {
  const Address base = Load(thread + stack_base_);
  return Cursor(*this, {base - Load(thread + stack_size_), base}, visit).RunOnStack(thread, mounting_code);
}

bool Frames::ForEachInChunk(Range frames, Address pc, const OnFrame& visit) const {
  // The innermost frame has its link below it, and the outermost ends at the very end.
  return Cursor(*this, {frames.begin - 2 * kWord, frames.end + kWord}, visit)
      .RunInChunk(frames.begin, pc, frames.end);
}

std::uint64_t CountFramesWithOptimisedAwayObjects(const JavaThreads& threads, const Frames& frames) {
  std::uint64_t count = 0;
  // The JVM rebuilds nothing on a carrier, so no walk need pass a virtual thread.
  for (const Address thread : threads.All()) {
    frames.ForEachOnStack(thread, 0, [&](const Frame& frame) {
      if (frames.code().OptimisedAwayObjects(frame.blob, frame.pc) != 0) ++count;
    });
  }
  return count;
}

}  // namespace heapcensus::hotspot
