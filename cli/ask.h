#pragma once

#include <vector>

#include "cli/dump_receiver.h"
#include "cli/jvm_process.h"
#include "heapcensus/report.h"

namespace heapcensus::cli {

struct Question {
  std::string request;
  DumpReceiver* receiver = nullptr;  ///< For a dump.
};

// Both throw a Failure: the agent's own, or one that says why it could not be reached.

/// Through the JVM's control socket if it has one, else by attaching.
std::vector<Report> AskJvm(const JvmProcess& jvm, const Question& question);

std::vector<Report> AskSocket(const std::string& path, const Question& question);

}  // namespace heapcensus::cli
