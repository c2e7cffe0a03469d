// Requests that run now. These throw a Failure.

#pragma once

#include <vector>

#include "agent/requests/agent_context.h"

namespace heapcensus::agent {

struct Caller {
  Trigger trigger = Trigger::kAttach;
  /// Whether it takes the answer itself. Otherwise the answer goes to the JVM's standard output.
  bool listens = false;
  /// For a caller that may go away. It lies below the context's `routine`.
  const Cancellation* cancellation = nullptr;
  int pipe = -1;  ///< That it has passed, for a dump.
};

/// Runs the request, and returns what the caller is to get: the reports, or where they were written.
std::vector<Report> RunNow(AgentContext& context, const Request& request, const Caller& caller);

/// Whether RunNow answers at once and needs no JVM thread, given a caller that listens.
bool IsQuick(const Request& request);

/// The answer to `status`.
Report StatusReport(const AgentContext& context, Trigger trigger);

}  // namespace heapcensus::agent
