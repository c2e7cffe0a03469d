#pragma once

#include <pthread.h>

#include <functional>
#include <utility>

#include "base/failure.h"
#include "base/mapped_memory.h"

namespace heapcensus::snapshot {

/// Not std::thread: after a fork, libc takes the stacks of the JVM's threads for spare ones, and would reuse
/// or unmap the one on which the request lives.
class HelperThread {
 public:
  explicit HelperThread(std::function<void()> work)
      : work_(std::move(work)), stack_(1 << 20, Pages::kSparse) {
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
    auto& self = *static_cast<HelperThread*>(data);
    self.status_ = Guarded(self.work_);
    return nullptr;
  }

  std::function<void()> work_;
  MappedMemory stack_;
  pthread_t thread_{};
  bool started_ = false;
  Status status_;
};

}  // namespace heapcensus::snapshot
