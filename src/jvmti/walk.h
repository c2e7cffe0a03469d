#pragma once

#include <exception>

#include "driver/budget.h"
#include "jvmti/handles.h"

namespace heapcensus {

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
