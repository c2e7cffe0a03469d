#pragma once

#include <vector>

#include "cli/jvm_process.h"
#include "heapcensus/report.h"

namespace heapcensus::cli {

// Both throw a Failure: the agent's own, or one that says why it could not be reached.

/// Through the JVM's control socket if it has one, else by attaching.
std::vector<Report> AskJvm(const JvmProcess& jvm, const std::string& request);

std::vector<Report> AskSocket(const std::string& path, const std::string& request);

}  // namespace heapcensus::cli
