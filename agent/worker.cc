#include "agent/worker.h"

#include "heapcensus/request.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus::agent {

void Worker::Start(JavaVM& vm) {
  const std::lock_guard lock(starting_);
  if (started_) return;
  // The first call of a Java method may take metaspace, which may be what runs out later.
  StartJavaThread(
      vm, "heapcensus", [](Jvm jvm) { ReadHeapUsage(jvm, *NewEnv(jvm.vm)); }, [this](Jvm jvm) { Step(jvm); });
  started_ = true;
}

std::shared_future<void> Worker::Post(Job job, Urgency urgency) {
  std::packaged_task<void(Jvm)> task([job = std::move(job)](Jvm jvm) mutable {
    // Moved out, so that what it holds is let go on this thread, and before anyone hears that it is done.
    Diagnosed([&] { std::exchange(job, nullptr)(jvm); });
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

bool Worker::RunOne(Jvm jvm, Urgency urgency) {
  std::unique_lock lock(mutex_);
  auto& jobs = jobs_.at(static_cast<std::size_t>(urgency));
  if (jobs.empty()) return false;
  std::packaged_task<void(Jvm)> task = std::move(jobs.front());
  jobs.pop_front();
  lock.unlock();
  task(jvm);
  return true;
}

void Worker::Step(Jvm jvm) {
  if (RunOne(jvm, Urgency::kUrgent)) return;
  std::unique_lock lock(mutex_);
  const std::vector<Chore> chores = winding_down_ ? std::vector<Chore>() : chores_;
  lock.unlock();
  Millis idle = kNoTimeLimit;
  for (const Chore& chore : chores) {
    idle = std::min(idle, chore(jvm));
    if (RunOne(jvm, Urgency::kUrgent)) return;
  }
  if (!RunOne(jvm, Urgency::kRoutine)) bell_.Wait(idle);
}

}  // namespace heapcensus::agent
