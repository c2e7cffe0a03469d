#pragma once

#include <functional>

#include "base/failure.h"
#include "jvmti/handles.h"
#include "output/diagnostics.h"

namespace heapcensus::agent {

/// The one T, which is never destroyed, since the JVM's threads run on while the process exits.
template <class T>
T& The() {
  static auto* instance = new T;
  return *instance;
}

/// Runs what the JVM or a thread of ours was called for, tells of any failure, and returns its code.
template <class Work>
jint Diagnosed(Work&& work) noexcept {
  const Status status = Guarded(work);
  if (!status.ok()) Diagnose(status.message());
  return static_cast<jint>(status.code());
}

/// Starts a daemon thread in the JVM. That allocates a Thread object, so it is done when a trigger is armed,
/// and not when it fires. Returns, or throws, once `prepare` has run on the thread; `step` then runs for
/// ever.
void StartJavaThread(JavaVM& vm, const char* name, std::function<void(Jvm)> prepare,
                     std::function<void(Jvm)> step);

/// Whether heapcensus itself is at work on this thread. What it does must set off no trigger.
bool IsOwnWork();

}  // namespace heapcensus::agent
