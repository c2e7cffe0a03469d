#include "agent/core/sample_book.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <utility>

namespace heapcensus::agent {
namespace {

constexpr std::size_t kLeastBetweenSweeps = 1024;
constexpr std::chrono::minutes kLongestRemembered{1};

}  // namespace

void SampleBook::Open(std::uint64_t interval_bytes, bool from_launch) {
  const std::lock_guard lock(mutex_);
  if (!state_) {
    state_.emplace().from_launch = from_launch;
    opened_ = last_forgotten_ = Clock::now();
    sweep_at_ = kLeastBetweenSweeps;
  }
  state_->interval_bytes = interval_bytes;
  SetHalvings(halvings_);
}

void SampleBook::Close(const Tools& tools) {
  std::unique_lock lock(mutex_);
  state_.reset();
  halvings_ = 0;
  least_bytes_ = 0;
  for (const AllocationSample& sample : std::exchange(samples_, {})) retired_.push_back(sample.handle);
  stacks_ = {};
  lock.unlock();
  ReleaseRetired(tools);
}

std::shared_ptr<const SharedStack> SampleBook::StackOf(std::span<const RawFrame> raw, const Tools& tools) {
  std::unique_lock lock(mutex_);
  if (auto known = stacks_.Find(raw)) return known;
  SharedStack frames(raw.size());
  for (std::size_t i = 0; i < raw.size(); ++i) frames[i] = stacks_.Find(raw[i]);
  lock.unlock();
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (!frames[i]) frames[i] = std::make_shared<const StackFrame>(tools.describe(raw[i]));
  }
  lock.lock();
  return state_ && stacks_.bytes() < kMostStackBytes / 4 * 5 ? stacks_.Store(raw, std::move(frames))
                                                             : nullptr;
}

void SampleBook::Add(AllocationSample sample, std::span<const RawFrame> raw, const Tools& tools) {
  sample.stack = StackOf(raw, tools);
  sample.handle = tools.watch(sample.handle);
  sample.time = Clock::now();
  std::unique_lock lock(mutex_);
  // The thread that sweeps may be held up, and so may a report that has a loan.
  const bool is_kept = state_ && sample.stack && samples_.size() + retired_.size() < 3 * kMostSamples;
  if (is_kept) samples_.push_back(sample);
  const bool is_due = samples_.size() >= sweep_at_ || !is_kept || stacks_.bytes() > kMostStackBytes ||
                      sample.time - last_forgotten_ > kLongestRemembered;
  const bool sweeps = state_ && is_due && !std::exchange(is_sweeping_, true);
  lock.unlock();
  if (!is_kept) tools.release(sample.handle);
  if (sweeps) Sweep(tools);
}

void SampleBook::Sweep(const Tools& tools) {
  std::vector<void*> collected;
  if (const std::shared_ptr<const Tracking> lent = Lend()) {
    for (const AllocationSample& sample : lent->samples) {
      if (tools.is_collected(sample.handle)) collected.push_back(sample.handle);
    }
  }
  std::ranges::sort(collected);

  std::unique_lock lock(mutex_);
  is_sweeping_ = false;
  std::erase_if(samples_, [&](const AllocationSample& sample) {
    const bool goes = std::ranges::binary_search(collected, sample.handle);
    if (goes) retired_.push_back(sample.handle);
    return goes;
  });
  if (stacks_.bytes() > kMostStackBytes || Clock::now() - last_forgotten_ > kLongestRemembered) {
    stacks_.Forget();
    last_forgotten_ = Clock::now();
    if (stacks_.bytes() > kMostStackBytes / 4 * 3) Thin();
    if (halvings_ > 0 && samples_.size() < kMostSamples / 8 && stacks_.bytes() < kMostStackBytes / 8)
      SetHalvings(halvings_ - 1);
  }
  while (samples_.size() > kMostSamples / 4 * 3) Thin();
  sweep_at_ = std::min(2 * samples_.size() + kLeastBetweenSweeps, kMostSamples);
  lock.unlock();
  ReleaseRetired(tools);
}

void SampleBook::SetHalvings(unsigned halvings) {
  halvings_ = halvings;
  least_bytes_ = halvings == 0 || !state_
                     ? 0
                     : std::ldexp(static_cast<double>(state_->interval_bytes), static_cast<int>(halvings));
}

// A sample stays with a chance in proportion to its bytes, and then stands for the new least, so no estimate
// is biased. One that stands for more, such as a giant array, always stays as it is.
void SampleBook::Thin() {
  SetHalvings(halvings_ + 1);
  for (AllocationSample& sample : samples_) {
    if (sample.bytes < least_bytes_ && !std::bernoulli_distribution(sample.bytes / least_bytes_)(random_))
      sample.stack = nullptr;
    sample.bytes = std::max<double>(sample.bytes, least_bytes_);
    if (!sample.stack) retired_.push_back(sample.handle);
  }
  std::erase_if(samples_, [](const AllocationSample& sample) { return !sample.stack; });
  stacks_.Forget();
}

void SampleBook::ReleaseRetired(const Tools& tools) {
  std::unique_lock lock(mutex_);
  if (loan_.use_count() > 1) return;
  const std::vector<void*> retired = std::exchange(retired_, {});
  lock.unlock();
  std::ranges::for_each(retired, tools.release);
}

TrackingState SampleBook::StateNow() const {
  return {state_->interval_bytes, std::uint64_t{1} << halvings_, samples_.size(),
          static_cast<std::uint64_t>(Since(opened_).count()), state_->from_launch};
}

std::shared_ptr<const Tracking> SampleBook::Lend() const {
  const std::lock_guard lock(mutex_);
  return state_ ? std::make_shared<const Tracking>(Tracking{StateNow(), Clock::now(), samples_, loan_})
                : nullptr;
}

std::optional<TrackingState> SampleBook::State() const {
  const std::lock_guard lock(mutex_);
  return state_ ? std::optional(StateNow()) : std::nullopt;
}

}  // namespace heapcensus::agent
