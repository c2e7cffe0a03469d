#pragma once

#include <jni.h>

#include <cstdint>
#include <exception>
#include <functional>

#include "driver/budget.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// Ways to learn an object's address inside a FollowReferences callback, from the pointer to its tag.
/// JVMTI promises nothing of the kind, so users must check what they get.
struct AddressSource {
  /// 0 if the callback's data is not laid out as expected.
  std::uintptr_t (*of_object)(const jlong* tag, jlong size);
  std::uintptr_t (*of_referrer)(const jlong* referrer_tag);
};

/// Runs as the very last thing before a walk, and refuses it by throwing. May be empty.
using WalkGuard = std::function<void()>;

/// One JVMTI heap walk: times the pause, and carries an exception around the JVM's frames.
class Walk {
 public:
  Walk(Budget& budget, WalkGuard guard) : budget_(budget), guard_(std::move(guard)) {}

  /// `call` starts the walk and returns JVMTI's result. Throws what a callback threw.
  template <class Call>
  void Run(std::string_view name, Call&& call) {
    if (guard_) guard_();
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
  WalkGuard guard_;
  Clock::time_point start_;
  std::exception_ptr failure_;
};

}  // namespace heapcensus
