#pragma once

#include <cstdint>
#include <random>

namespace heapcensus {

/// Picks about `samples` of a heap's bytes as its objects go by: one from each equal stretch, at a random
/// place, so that a heap of equal records cannot keep step with it. The seed is fixed, so a heap always gives
/// the same report.
class ByteSampler {
 public:
  ByteSampler(std::uint64_t total_bytes, std::uint64_t samples)
      : stride_(total_bytes / samples + 1), next_(random_() % stride_) {}

  /// How many samples fall into the next object.
  std::uint32_t Pass(std::uint64_t bytes) {
    seen_ += bytes;
    return seen_ <= next_ ? 0 : Take();
  }

 private:
  [[gnu::noinline]] std::uint32_t Take() {
    std::uint32_t taken = 0;
    for (; next_ < seen_; ++taken) next_ = ++stretch_ * stride_ + random_() % stride_;
    return taken;
  }

  std::mt19937_64 random_;
  std::uint64_t stride_;
  std::uint64_t next_;
  std::uint64_t stretch_ = 0;
  std::uint64_t seen_ = 0;
};

}  // namespace heapcensus
