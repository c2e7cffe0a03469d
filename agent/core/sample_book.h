#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "agent/core/stack_pool.h"

namespace heapcensus::agent {

/// The samples of allocations, within a fixed limit on memory. Any thread may use it. It makes no call under
/// its lock, since the JVM can suspend a thread in any call, and all others that allocate would then wait.
class SampleBook {
 public:
  using RawFrame = StackPool::RawFrame;
  /// The calls into the JVM.
  struct Tools {
    std::function<StackFrame(const RawFrame&)> describe;
    std::function<bool(void* handle)> is_collected;
    std::function<void(void* handle)> release;
    std::function<void*(void* object)> watch;  ///< Makes a handle.
  };

  static constexpr std::size_t kMostSamples = 16384;
  static constexpr std::size_t kMostStackBytes = 6 << 20;

  /// Keeps the samples if it is open already.
  void Open(std::uint64_t interval_bytes, bool from_launch);
  void Close(const Tools& tools);

  /// A sample that stands for fewer bytes is to be added only by chance, and then stands for this many.
  double least_bytes() const { return least_bytes_; }
  /// `sample` has the object in place of a handle, and needs no stack and no time.
  void Add(AllocationSample sample, std::span<const RawFrame> raw, const Tools& tools);

  // These two give nothing while it is closed.
  std::shared_ptr<const Tracking> Lend() const;
  std::optional<TrackingState> State() const;

 private:
  std::shared_ptr<const SharedStack> StackOf(std::span<const RawFrame> raw, const Tools& tools);
  void Sweep(const Tools& tools);
  void Thin();
  void SetHalvings(unsigned halvings);
  void ReleaseRetired(const Tools& tools);
  TrackingState StateNow() const;

  mutable std::mutex mutex_;
  std::optional<TrackingState> state_;
  Clock::time_point opened_;
  Clock::time_point last_forgotten_;
  std::vector<AllocationSample> samples_;
  StackPool stacks_;
  std::vector<void*> retired_;  // Until no loan has them.
  const std::shared_ptr<const void> loan_ = std::make_shared<char>();
  std::size_t sweep_at_ = 0;
  bool is_sweeping_ = false;
  unsigned halvings_ = 0;
  std::atomic<double> least_bytes_ = 0;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): it only thins.
};

}  // namespace heapcensus::agent
