#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <mutex>
#include <vector>

#include "agent/threads.h"
#include "system/doorbell.h"

namespace heapcensus::agent {

/// The thread that makes triggered reports, one at a time. An application's thread only ever waits for it,
/// and can give up.
class Worker {
 public:
  using Job = std::function<void(Jvm)>;
  /// Looks whether something is due, and returns how long it can wait before it must look again.
  using Chore = std::function<Millis(Jvm)>;
  enum class Urgency { kUrgent, kRoutine };

  /// Does nothing the second time. The JVM must be running.
  void Start(JavaVM& vm);
  bool started() const { return started_; }

  /// A job's failure goes to standard error.
  std::shared_future<void> Post(Job job, Urgency urgency = Urgency::kRoutine);
  void AddChore(Chore chore);
  /// Has the chores run. Safe in a signal handler.
  void Wake() const { bell_.Ring(); }

  /// From now on, only urgent jobs run to their end.
  void WindDown() { winding_down_ = true; }
  bool winding_down() const { return winding_down_; }

 private:
  void Step(Jvm jvm);
  bool RunOne(Jvm jvm, Urgency urgency);

  std::mutex starting_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> winding_down_ = false;
  Doorbell bell_;
  std::mutex mutex_;
  std::array<std::deque<std::packaged_task<void(Jvm)>>, 2> jobs_;
  std::vector<Chore> chores_;
};

}  // namespace heapcensus::agent
