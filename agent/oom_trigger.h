#pragma once

#include <jni.h>

#include "agent/armory.h"

namespace heapcensus::agent {

/// Also takes over the JVM's flags that would end it before any report, and says so. The worker must run.
void ArmOutOfMemory(JavaVM& vm, const std::shared_ptr<Arming>& arming);

/// For a shutdown that another thread begins meanwhile, which must neither cut the report short nor overtake
/// the exit status that is to follow it.
void AwaitOutOfMemoryReport();

}  // namespace heapcensus::agent
