#pragma once

#include <jni.h>

#include "agent/armory.h"

namespace heapcensus::agent {

// A hook is a breakpoint at a method's start, and one at each of its returns. Events on entry and exit would
// have the whole JVM interpreted; a breakpoint keeps only its own method from being compiled. The exit event,
// which alone gives the returned object and tells of an exception, is on for one thread and for a moment.

/// In Agent_OnLoad, the only time at which the JVM grants the capabilities. Where a debugger needs them, this
/// says so and arms nothing.
void PrepareHooks(JavaVM& vm, const std::shared_ptr<Arming>& arming);

/// Once the JVM has started, and the worker runs.
void StartHooks(JavaVM& vm);

void ReportUnmatchedHooks();

}  // namespace heapcensus::agent
