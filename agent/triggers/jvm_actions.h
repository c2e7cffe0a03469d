#pragma once

#include "jvmti/handles.h"

namespace heapcensus::agent {

/// The first thread that runs out of memory writes the JVM's own heap dump and runs -XX:OnOutOfMemoryError,
/// and only then tells any agent. Other threads that fail meanwhile tell at once. This waits until that first
/// thread has finished, since ending or stopping the JVM would spoil its work.
void AwaitJvmsOwnActions(Jvm jvm);

}  // namespace heapcensus::agent
