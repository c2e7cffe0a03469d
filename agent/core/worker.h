#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "base/cancellation.h"
#include "system/doorbell.h"

namespace heapcensus::agent {

/// The queue of the thread that makes triggered reports, one at a time. An application's thread only ever
/// waits for it, and can give up.
class Worker {
 public:
  using Job = std::function<void()>;
  /// Looks whether something is due, and returns how long it can wait before it must look again.
  using Chore = std::function<Millis()>;
  enum class Urgency { kUrgent, kRoutine };

  /// Once `routine` is cancelled, no chore runs.
  explicit Worker(const Cancellation& routine) : routine_(routine) {}

  /// Calls `start_thread` unless a call has succeeded before. That thread is to call Step for ever.
  void Start(const std::function<void()>& start_thread);
  bool started() const { return started_; }

  /// Runs a job and the chores, or waits for something to do.
  void Step();

  /// A job's failure goes to standard error.
  std::shared_future<void> Post(Job job, Urgency urgency = Urgency::kRoutine);
  void AddChore(Chore chore);

  /// Has the chores run. Safe in a signal handler.
  void Wake() const { bell_.Ring(); }

 private:
  bool RunOne(Urgency urgency);

  const Cancellation& routine_;
  std::mutex starting_;
  std::atomic<bool> started_ = false;
  Doorbell bell_;
  std::mutex mutex_;
  std::array<std::deque<std::packaged_task<void()>>, 2> jobs_;
  std::vector<Chore> chores_;
};

}  // namespace heapcensus::agent
