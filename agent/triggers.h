#pragma once

#include "agent/armory.h"
#include "agent/commands.h"

namespace heapcensus::agent {

/// Arms or disarms each trigger that the request names, but for method hooks. The JVM must be running.
/// Throws a Failure.
void ArmTriggers(JavaVM& vm, const std::shared_ptr<Arming>& arming);

/// Takes a request to a running JVM: arms it and answers with the status, or else runs it now.
std::vector<Report> Serve(JavaVM& vm, const Request& request, const std::string& text, const Caller& caller);

}  // namespace heapcensus::agent
