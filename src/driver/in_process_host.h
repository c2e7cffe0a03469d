#pragma once

#include <future>
#include <mutex>
#include <thread>

#include "base/failure.h"
#include "driver/budget.h"
#include "steps/findings.h"

namespace heapcensus {

/// Runs an analysis on threads of this process. `on_poll` is called often, by one thread at a time.
class InProcessHost final : public Host {
 public:
  InProcessHost(Budget& budget, MemoryGauge& gauge, unsigned threads, std::function<void()> on_poll)
      : budget_(budget), gauge_(gauge), threads_(threads), on_poll_(std::move(on_poll)) {}

  unsigned Threads() const override { return threads_; }
  void Parallel(unsigned threads, const std::function<void(WorkerId)>& work) override {
    std::vector<std::future<void>> others;
    for (unsigned index = 1; index < threads; ++index)
      others.push_back(std::async(std::launch::async, work, WorkerId{index, 0}));
    work({0, 0});
    for (std::future<void>& other : others) other.get();
  }

  void Poll() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || Since(last_poll_) < kLeastBetweenPolls) return;
    last_poll_ = Clock::now();
    if (on_poll_) on_poll_();
    budget_.CheckTime();
    gauge_.Check();
    if (throttle_) std::this_thread::sleep_until(throttle_->NextStart());
  }
  void NotePeakMemory() override {
    const std::lock_guard lock(mutex_);
    gauge_.Note();
  }
  std::uint64_t SpareBytes() override {
    return budget_.memory_bytes() - std::min(budget_.memory_bytes(), gauge_.UsedBytes());
  }

  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override {
    budget_.RequireMemory(gauge_.UsedBytes() + more_bytes, what);
  }
  void Publish(const Findings& findings) override { findings_ = findings; }

  /// Does `work`, which publishes here.
  Attempt Try(const std::function<void()>& work) {
    const Status status = Guarded(work);
    return {std::exchange(findings_, std::nullopt), status};
  }

 private:
  static constexpr Millis kLeastBetweenPolls{4};

  std::mutex mutex_;
  Clock::time_point last_poll_;
  Budget& budget_;
  MemoryGauge& gauge_;
  unsigned threads_;
  std::function<void()> on_poll_;
  std::optional<Findings> findings_;
  std::optional<Throttle> throttle_ = budget_.ThrottleFor(CLOCK_THREAD_CPUTIME_ID);
};

}  // namespace heapcensus
