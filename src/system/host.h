#pragma once

#include <string>

namespace heapcensus {

/// In a pod, this is the pod's name.
std::string HostName();

/// Its number, or nothing for the machine's own.
std::string OwnPidNamespace();

/// Gives new threads at least 1 MiB of stack. musl's default is an eighth of that, and the JVM sets its own.
void AllowDeepThreads();

}  // namespace heapcensus
