#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace heapcensus {

/// One thread of Supervisor::Parallel: its place among them, and its number for the heap's ForThread.
struct WorkerId {
  unsigned index;
  unsigned reader;
};

/// Gives an analysis its threads, and keeps it within its budgets. Stops it by throwing.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// Called every few milliseconds, by every thread.
  virtual void Poll() {}

  /// Called wherever the analysis is about to free a large table.
  virtual void NotePeakMemory() {}

  /// How many threads one step should use.
  virtual unsigned Threads() const { return 1; }

  /// Calls `work` that many times, at once if it can, and throws the first failure when all have ended.
  virtual void Parallel(unsigned threads, const std::function<void(WorkerId)>& work) {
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

/// Calls `work(job, worker)` for each job below `jobs`, in ascending order on each of the supervisor's
/// threads. After a failure, no further job starts.
inline void ForEachJob(Supervisor& supervisor, std::size_t jobs,
                       const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  supervisor.Parallel(static_cast<unsigned>(std::clamp<std::size_t>(jobs, 1, supervisor.Threads())),
                      [&](WorkerId worker) {
                        try {
                          for (std::size_t job = 0; (job = next++) < jobs; supervisor.Poll())
                            work(job, worker.index);
                        } catch (...) {
                          next = jobs;
                          throw;
                        }
                      });
}

}  // namespace heapcensus
