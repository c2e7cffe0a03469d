#include "hotspot/frames.h"

#include <utility>
#include <vector>

namespace heapcensus::hotspot {

Frames::Frames(const VmStructs& vm)
    : code_(vm),
      anchor_(vm.Get({"JavaThread::_anchor"})),
      call_anchor_(vm.Get({"JavaCallWrapper::_anchor"})),
      anchor_sp_(vm.Get({"JavaFrameAnchor::_last_Java_sp"})),
      anchor_pc_(vm.Get({"JavaFrameAnchor::_last_Java_pc"})),
      anchor_fp_(vm.Get({"JavaFrameAnchor::_last_Java_fp"})),
      stack_base_(vm.Get({"JavaThread::_stack_base"})),
      stack_size_(vm.Get({"JavaThread::_stack_size"})),
      call_return_pc_(Load(vm.Get({"StubRoutines::_call_stub_return_address"}))) {
#if !defined(__x86_64__) && !defined(__aarch64__)
  Mismatch("its frames are known on x86-64 and arm64 only");
#endif
}

/// One frame at a time. Each step goes up the stack, or fails.
class Frames::Cursor {
 public:
  Cursor(const Frames& frames, Address thread)
      : frames_(frames),
        code_(frames.code_),
        stack_{Load(thread + frames.stack_base_) - Load(thread + frames.stack_size_),
               Load(thread + frames.stack_base_)},
        saved_(code_.first_stack_place()) {}

  /// Follows one run of Java frames after the other. Native code lies between them.
  bool Run(Address anchor, const std::function<void(const CompiledFrame&)>& visit,
           const std::function<void(Address)>& on_interpreted) {
    while (Load(anchor + frames_.anchor_sp_) != 0) {
      if (!MoveTo(Load(anchor + frames_.anchor_sp_))) return false;
      pc_ = Load(anchor + frames_.anchor_pc_) != 0 ? Load(anchor + frames_.anchor_pc_) : Load(sp_ - kWord);
      fp_ = Load(anchor + frames_.anchor_fp_);
      std::fill(saved_.begin(), saved_.end(), 0);
      while (pc_ != frames_.call_return_pc_) {
        if (!(code_.IsInterpreter(pc_) ? LeaveInterpreted(on_interpreted) : LeaveCompiled(visit)))
          return false;
      }
      if (!IsOnStack(fp_ - kCallRecordBelowFp)) return false;
      anchor = Load(fp_ - kCallRecordBelowFp) + frames_.call_anchor_;
      if (!IsOnStack(anchor) || !IsOnStack(anchor + frames_.anchor_fp_)) return false;
    }
    return true;
  }

 private:
  // The two processors' frames differ only in these. A register takes two places of an oop map.
#ifdef __aarch64__
  static constexpr std::uint32_t kFramePointerRegister = 2 * 29;
  static constexpr Address kCallRecordBelowFp = 8 * kWord;
#else
  static constexpr std::uint32_t kFramePointerRegister = 2 * 5;
  static constexpr Address kCallRecordBelowFp = 6 * kWord;
#endif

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

  bool LeaveInterpreted(const std::function<void(Address)>& visit) {
    if (!IsOnStack(fp_)) return false;
    if (visit) visit(fp_);
    return Return(fp_, Load(fp_ - kWord));
  }

  bool LeaveCompiled(const std::function<void(const CompiledFrame&)>& visit) {
    const Address blob = code_.BlobAt(pc_);
    if (blob == 0 || code_.FrameBytes(blob) <= 0) return false;
    const Address caller_sp = sp_ + static_cast<Address>(code_.FrameBytes(blob));
    if (!stack_.Contains(caller_sp)) return false;
    const bool is_java = code_.IsJavaMethod(blob);
    if (!code_.ReadOopMap(blob, pc_, map_) && is_java) {
      if (!IsOnStack(sp_ + code_.OriginalPcOffset(blob))) return false;
      pc_ = Load(sp_ + code_.OriginalPcOffset(blob));
      if (!code_.ReadOopMap(blob, pc_, map_)) return false;
    }
    slots_.clear();
    const std::uint32_t first = code_.first_stack_place();
    for (const OopMapEntry& entry : map_) {
      const Address slot =
          entry.place >= first ? sp_ + Address{entry.place - first} * 4 : saved_[entry.place];
      if (entry.kind == OopMapEntry::Kind::kSavedRegister) {
        if (entry.saved_register < first) saved_[entry.saved_register] = slot;
      } else if (is_java && stack_.Contains(slot)) {
        slots_.push_back({slot, entry.kind == OopMapEntry::Kind::kNarrow});
      }
    }
    if (is_java || code_.IsNativeMethod(blob)) visit({blob, pc_, slots_});
    // A Java method saves no register for its caller but the frame pointer.
    if (is_java && std::exchange(registers_saved_, false)) std::fill(saved_.begin(), saved_.end(), 0);
    registers_saved_ = registers_saved_ || !is_java;
    return Return(caller_sp - 2 * kWord, caller_sp);
  }

  const Frames& frames_;
  const CodeCache& code_;
  Range stack_;
  Address sp_ = 0;
  Address fp_ = 0;
  Address pc_ = 0;
  std::vector<Address> saved_;  // For each register, where the frame below has put it.
  bool registers_saved_ = false;
  std::vector<OopMapEntry> map_;
  std::vector<FrameSlot> slots_;
};

bool Frames::ForEachCompiled(Address thread, const std::function<void(const CompiledFrame&)>& visit,
                             const std::function<void(Address)>& on_interpreted) const {
  return Cursor(*this, thread).Run(thread + anchor_, visit, on_interpreted);
}

std::uint64_t CountFramesWithOptimisedAwayObjects(const JavaThreads& threads, const Frames& frames) {
  const CodeCache& code = frames.code();
  std::uint64_t count = 0;
  for (const Address thread : threads.All()) {
    frames.ForEachCompiled(thread, [&](const CompiledFrame& frame) {
      if (code.IsJavaMethod(frame.blob) && code.HasOptimisedAwayObjects(frame.blob, frame.pc)) ++count;
    });
  }
  return count;
}

}  // namespace heapcensus::hotspot
