#pragma once

#include <functional>

#include "agent/core/worker.h"
#include "jvmti/handles.h"

namespace heapcensus::agent {

/// Starts a daemon thread in the JVM. That allocates a Thread object, so it is done when a trigger is armed,
/// and not when it fires. Returns, or throws, once `prepare` has run on the thread; `step` then runs for
/// ever.
void StartJavaThread(JavaVM& vm, const char* name, std::function<void(Jvm)> prepare,
                     std::function<void(Jvm)> step);

/// Gives the worker such a thread, unless it has one. The JVM must be running.
void StartWorker(JavaVM& vm, Worker& worker);

/// Whether heapcensus itself is at work on this thread. What it does must set off no trigger.
bool IsOwnWork();

}  // namespace heapcensus::agent
