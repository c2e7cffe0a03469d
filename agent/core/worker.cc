#include "agent/core/worker.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "agent/core/diagnosed.h"
#include "heapcensus/request.h"

namespace heapcensus::agent {

void Worker::Start(const std::function<void()>& start_thread) {
  const std::lock_guard lock(starting_);
  if (started_) return;
  start_thread();
  started_ = true;
}

std::shared_future<void> Worker::Post(Job job, Urgency urgency) {
  std::packaged_task<void()> task([job = std::move(job)]() mutable {
    // Moved out, so that what it holds is let go on this thread, and before anyone hears that it is done.
    Diagnosed([&] { std::exchange(job, nullptr)(); });
  });
  std::shared_future<void> done = task.get_future();
  const std::lock_guard lock(mutex_);
  jobs_.at(static_cast<std::size_t>(urgency)).push_back(std::move(task));
  Wake();
  return done;
}

void Worker::AddChore(Chore chore) {
  const std::lock_guard lock(mutex_);
  chores_.push_back(std::move(chore));
}

bool Worker::RunOne(Urgency urgency) {
  std::unique_lock lock(mutex_);
  auto& jobs = jobs_.at(static_cast<std::size_t>(urgency));
  if (jobs.empty()) return false;
  std::packaged_task<void()> task = std::move(jobs.front());
  jobs.pop_front();
  lock.unlock();
  task();
  return true;
}

void Worker::Step() {
  if (RunOne(Urgency::kUrgent)) return;
  std::unique_lock lock(mutex_);
  const std::vector<Chore> chores = routine_.cancelled() ? std::vector<Chore>() : chores_;
  lock.unlock();
  Millis idle = kNoTimeLimit;
  for (const Chore& chore : chores) {
    idle = std::min(idle, chore());
    if (RunOne(Urgency::kUrgent)) return;
  }
  if (!RunOne(Urgency::kRoutine)) bell_.Wait(idle);
}

}  // namespace heapcensus::agent
