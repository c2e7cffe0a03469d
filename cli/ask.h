#pragma once

#include <vector>

#include "cli/dump_receiver.h"
#include "cli/jvm_process.h"
#include "heapcensus/report.h"

namespace heapcensus::cli {

// Both throw a Failure: the agent's own, or one that says why it could not be reached. `receiver` is null
// unless the request is for a dump.

/// Through the JVM's control socket if it has one, else by attaching.
std::vector<Report> AskJvm(const JvmProcess& jvm, const std::string& request, DumpReceiver* receiver);

std::vector<Report> AskSocket(const std::string& path, const std::string& request, DumpReceiver* receiver);

}  // namespace heapcensus::cli
