#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

namespace heapcensus {

/// The sets of landmarks that dominate objects, each named by a byte. Any thread may use this.
class LandmarkSets {
 public:
  static constexpr std::size_t kMostLandmarks = 128;
  using Set = std::bitset<kMostLandmarks>;
  using Id = std::uint8_t;
  static constexpr Id kUnreached = 0;

  struct Full : std::exception {};

  /// While no thread narrows: sets the landmarks that lie on the paths that are followed from now on.
  void Follow(const Set& on_path) {
    on_path_ = on_path;
    for (std::atomic<Id>& known : narrowed_) known = kUnreached;
  }

  /// An object with that label has been reached on such a path. True if the label has changed. Throws Full.
  bool Narrow(Id& label) {
    const std::atomic_ref shared(label);
    Id before = shared.load(std::memory_order_relaxed);
    Id after = narrowed_[before].load(std::memory_order_relaxed);
    if (after == kUnreached) [[unlikely]]
      after = Intersect(before);
    return after != before && shared.compare_exchange_strong(before, after, std::memory_order_relaxed);
  }

  const Set& operator[](Id id) const { return sets_.at(id); }
  std::size_t size() const { return sets_.size(); }

 private:
  [[gnu::noinline]] Id Intersect(Id id) {
    const std::lock_guard lock(mutex_);
    const Set common = id == kUnreached ? on_path_ : sets_[id] & on_path_;
    const auto place =
        static_cast<std::size_t>(std::find(sets_.begin() + 1, sets_.end(), common) - sets_.begin());
    if (place == narrowed_.size()) throw Full();
    if (place == sets_.size()) sets_.push_back(common);
    return narrowed_[id] = static_cast<Id>(place);
  }

  std::array<std::atomic<Id>, 256> narrowed_{};
  std::mutex mutex_;
  Set on_path_;
  std::vector<Set> sets_{Set()};
};

}  // namespace heapcensus
