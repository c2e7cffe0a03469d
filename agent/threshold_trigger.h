#pragma once

#include <jni.h>

#include "agent/armory.h"

namespace heapcensus::agent {

/// Throws a Failure if this JVM can never reach it.
void CheckThreshold(JavaVM& vm, Threshold threshold);

/// Watches the heap in use after each collection, from a thread of its own: while the worker makes a report,
/// the application fills the heap again, and a late look would raise a false alarm. The worker must run.
void ArmThreshold(JavaVM& vm, const std::shared_ptr<Arming>& arming);

}  // namespace heapcensus::agent
