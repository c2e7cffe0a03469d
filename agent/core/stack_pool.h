#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "steps/tracking.h"

namespace heapcensus::agent {

/// Stores each frame and each stack once. Not for several threads at once.
class StackPool {
 public:
  /// A jmethodID and a position in its code.
  using RawFrame = std::pair<const void*, std::int64_t>;

  // These two give null for what has not been stored since the last Forget.
  std::shared_ptr<const SharedStack> Find(std::span<const RawFrame> raw) const;
  std::shared_ptr<const StackFrame> Find(const RawFrame& raw) const;
  std::shared_ptr<const SharedStack> Store(std::span<const RawFrame> raw, SharedStack frames);
  /// Drops what nobody else has. Afterwards frames are described afresh, which a redefined class needs.
  void Forget();
  /// About.
  std::size_t bytes() const {
    return stored_bytes_ + (raw_frames_.size() + raw_stacks_.size()) * kBytesPerEntry;
  }

 private:
  static constexpr std::size_t kBytesPerEntry = 80;

  struct ByContent {
    bool operator()(const std::shared_ptr<const StackFrame>& a,
                    const std::shared_ptr<const StackFrame>& b) const {
      return std::tie(a->line, a->method, a->file, a->native) <
             std::tie(b->line, b->method, b->file, b->native);
    }
    bool operator()(const std::shared_ptr<const SharedStack>& a,
                    const std::shared_ptr<const SharedStack>& b) const {
      return *a < *b;
    }
  };

  static std::size_t BytesOf(const StackFrame& frame) {
    return 2 * kBytesPerEntry + sizeof frame + frame.method.capacity() + frame.file.capacity();
  }
  static std::size_t BytesOf(const SharedStack& stack) {
    return 2 * kBytesPerEntry + stack.capacity() * sizeof(stack[0]);
  }
  template <class Shared>
  Shared Intern(std::set<Shared, ByContent>& pool, Shared shared);

  std::set<std::shared_ptr<const StackFrame>, ByContent> frames_;
  std::set<std::shared_ptr<const SharedStack>, ByContent> stacks_;
  std::map<RawFrame, std::shared_ptr<const StackFrame>> raw_frames_;
  std::map<std::size_t, std::shared_ptr<const SharedStack>> raw_stacks_;  // By a hash of 64 bits.
  std::size_t stored_bytes_ = 0;
};

}  // namespace heapcensus::agent
