#pragma once

#include <cstdint>
#include <functional>

namespace heapcensus {

/// Gives an analysis its threads, and keeps it within its budgets. Stops it by throwing.
class Supervisor {
 public:
  /// What a thread of Parallel is given: its place among them, and its number for the heap's ForThread.
  struct Hand {
    unsigned index;
    unsigned reader;
  };

  virtual ~Supervisor() = default;

  /// Called every few milliseconds, by every thread.
  virtual void Poll() {}

  /// Called wherever the analysis is about to free a large table.
  virtual void NotePeakMemory() {}

  /// How many threads one step should use.
  virtual unsigned Threads() const { return 1; }

  /// Calls `work` that many times, at once if it can, and throws the first failure when all have ended.
  virtual void Parallel(unsigned threads, const std::function<void(Hand)>& work) {
    for (unsigned index = 0; index < threads; ++index) work({index, 0});
  }
};

/// Turns a call for each object into an occasional Poll.
class Pacer {
 public:
  explicit Pacer(Supervisor& supervisor) : supervisor_(supervisor) {}

  void Step() {
    if (++steps_ % 32768 == 0) [[unlikely]]
      supervisor_.Poll();
  }

 private:
  Supervisor& supervisor_;
  std::uint32_t steps_ = 0;
};

}  // namespace heapcensus
