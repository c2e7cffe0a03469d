#pragma once

#include <exception>

#include "jvmti/handles.h"
#include "system/budget.h"
#include "system/proc_file.h"

namespace heapcensus {

/// Measures a report that is made inside the JVM's process, by how far resident memory grows.
class MemoryGauge {
 public:
  explicit MemoryGauge(Budget& budget) : budget_(budget), before_(ResidentBytes()) {}

  std::uint64_t UsedBytes() const {
    const std::uint64_t now = ResidentBytes().value_or(0);
    return now - std::min(now, before_.value_or(now));
  }
  void Note() {
    if (before_) budget_.NoteMemory(UsedBytes());
  }
  void Check() {
    if (before_) budget_.CheckMemory(UsedBytes());
    budget_.CheckHeadroom();
  }

 private:
  Budget& budget_;
  std::optional<std::uint64_t> before_;
};

/// One JVMTI heap walk: times the pause, and carries an exception around the JVM's frames.
class Walk {
 public:
  explicit Walk(Budget& budget) : budget_(budget) {}

  /// `call` starts the walk and returns JVMTI's result. Throws what a callback threw.
  template <class Call>
  void Run(std::string_view name, Call&& call) {
    start_ = Clock::now();
    const jvmtiError error = call();
    budget_.SpendPause(paused());
    if (failure_) std::rethrow_exception(failure_);
    Check(error, name);
  }

  /// Wraps the body of a callback.
  template <class Body>
  jint Callback(Body&& body) noexcept {
    if (failure_) return JVMTI_VISIT_ABORT;  // The JVM may call again after an abort.
    try {
      return body();
    } catch (...) {
      failure_ = std::current_exception();
      return JVMTI_VISIT_ABORT;
    }
  }

  Millis paused() const { return Since(start_); }

 private:
  Budget& budget_;
  Clock::time_point start_;
  std::exception_ptr failure_;
};

}  // namespace heapcensus
