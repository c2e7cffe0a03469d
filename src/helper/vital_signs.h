#pragma once

#include <sys/types.h>

#include <atomic>
#include <thread>

#include "driver/budget.h"
#include "system/doorbell.h"

// What the JVM's process can see of the helper from outside.
namespace heapcensus::helper {

/// How often the helper and the headroom are looked at.
inline constexpr int kTickMillis = 4;

/// A helper that inherited a held lock sleeps for ever. One that is only starved of processor time, or that
/// has a thread waiting for swap, does not count as asleep.
class HangDetector {
 public:
  explicit HangDetector(pid_t pid);

  /// True once it has hung. Counting ticks rather than time keeps a frozen container from looking like a
  /// hang.
  bool Tick();

 private:
  bool WantsToRun() const;

  pid_t pid_;
  clockid_t clock_{};
  bool has_clock_;
  std::uint64_t ticks_ = 0;
  Millis used_{};
  int idle_windows_ = 0;
};

/// Measures the helper's memory. One measurement walks all its page tables, which takes about 25 ms for each
/// gigabyte, so this has a thread of its own. Without one it stays at 0, and the headroom is still watched.
class MemorySampler {
 public:
  MemorySampler(pid_t pid, const Budget& budget);
  MemorySampler(MemorySampler&&) = delete;
  ~MemorySampler();

  std::uint64_t bytes() const { return bytes_; }

 private:
  void Sample(pid_t pid, const Budget& budget);

  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<bool> stopping_ = false;
  std::optional<Doorbell> bell_;
  std::thread thread_;
};

}  // namespace heapcensus::helper
