// Requests that run now. These throw a Failure.

#pragma once

#include <vector>

#include "agent/requests/desk.h"

namespace heapcensus::agent {

struct Caller {
  Trigger trigger = Trigger::kAttach;
  /// Whether it takes the answer itself. Otherwise the answer goes to the JVM's standard output.
  bool listens = false;
  /// For a caller that may go away. It lies below the desk's `routine`.
  const Cancellation* cancellation = nullptr;
  int pipe = -1;  ///< That it has passed, for a dump.
};

/// Runs the request, and returns what the caller is to get: the reports, or where they were written.
std::vector<Report> RunNow(Desk& desk, const Request& request, const Caller& caller);

/// Whether RunNow answers at once and needs no JVM thread, given a caller that listens.
bool IsQuick(const Request& request);

/// The answer to `status`.
Report StatusReport(const Desk& desk, Trigger trigger);

}  // namespace heapcensus::agent
