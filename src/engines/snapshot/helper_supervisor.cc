#include "engines/snapshot/helper_supervisor.h"

#include <pthread.h>
#include <unistd.h>

#include <thread>

#include "base/failure.h"
#include "engines/snapshot/fault_hook.h"
#include "system/proc_file.h"

namespace heapcensus::snapshot {
namespace {

/// Not std::thread: after a fork, libc takes the stacks of the JVM's threads for spare ones, and would reuse
/// or unmap the one on which the request lives.
class SecondThread {
 public:
  explicit SecondThread(const std::function<void()>& work) : work_(work), stack_(1 << 20, Pages::kSparse) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    started_ = pthread_attr_setstack(&attributes, stack_.data(), stack_.bytes()) == 0 &&
               pthread_create(&thread_, &attributes, Main, this) == 0;
    pthread_attr_destroy(&attributes);
  }

  /// Does the work here if no thread could be started.
  Status Finish() {
    if (started_) {
      pthread_join(thread_, nullptr);
    } else {
      Main(this);
    }
    return status_;
  }

 private:
  static void* Main(void* data) {
    auto& self = *static_cast<SecondThread*>(data);
    self.status_ = Guarded(self.work_);
    return nullptr;
  }

  const std::function<void()>& work_;
  MappedMemory stack_;
  pthread_t thread_{};
  bool started_ = false;
  Status status_;
};

}  // namespace

void HelperSupervisor::Poll() {
  if (!throttle_) return;
  std::unique_lock lock(throttle_mutex_);
  const Clock::time_point start = throttle_->NextStart();
  lock.unlock();
  std::this_thread::sleep_until(start);
}

void HelperSupervisor::NotePeakMemory() {
  const std::uint64_t used = ExclusiveBytes(getpid()).value_or(0);
  std::uint64_t unset = 0;
  after_marking_bytes_.compare_exchange_strong(unset, used);
  snapshot_.outbox.SendPeak(used);
}

void HelperSupervisor::RequireMemory(std::uint64_t more_bytes, std::string_view what) {
  budget_.RequireMemory(after_marking_bytes_ + more_bytes, what);
}

void HelperSupervisor::Marked(const NodeSet& live) {
  snapshot_.heap.KeepOnly(live);
  ReachStage(Stage::kCounted, snapshot_.layout);
}

void HelperSupervisor::Publish(const Findings& findings) {
  Findings noted = findings;
  noted.notes.insert(noted.notes.begin(), snapshot_.notes.begin(), snapshot_.notes.end());
  snapshot_.outbox.Send(noted);
}

void HelperSupervisor::RunBoth(const std::function<void()>& first, const std::function<void()>& second,
                               std::uint64_t more_bytes) {
  if (budget_.Threads() < 2 || after_marking_bytes_ + more_bytes > budget_.memory_bytes() / 2) {
    return Supervisor::RunBoth(first, second, more_bytes);
  }
  SecondThread thread(second);
  const Status first_status = Guarded(first);
  const Status second_status = thread.Finish();
  ThrowIfFailed(first_status);
  ThrowIfFailed(second_status);
}

}  // namespace heapcensus::snapshot
