#pragma once

#include <jni.h>

namespace heapcensus::agent {

/// Has the cache and the `exit` report written when the JVM shuts down, and the agent's work stopped, all
/// within a bounded time. Does nothing the second time.
void WatchShutdown(JavaVM& vm);

}  // namespace heapcensus::agent
