#pragma once

#include <functional>

#include "heapcensus/heapcensus.h"

namespace heapcensus::agent {

// Requests that run now. These throw a Failure.

struct Caller {
  Trigger trigger = Trigger::kAttach;
  /// Whether it takes the answer itself. Otherwise the answer goes to the JVM's standard output.
  bool listens = false;
  std::function<bool()> abandoned = {};
};

/// Runs the request, and returns what the caller is to get: the reports, or where they were written.
std::vector<Report> RunNow(JavaVM& vm, const Request& request, const Caller& caller);

/// Whether RunNow answers at once and needs no JVM thread, given a caller that listens.
bool IsQuick(const Request& request);

/// The answer to `status`.
Report StatusReport(Trigger trigger);

/// Writes the cache out, oldest first, and returns how many reports it had. Hold the turn.
std::size_t FlushCache();

/// What the answers above need to know from the layers around them. Call these on an attached thread.
void RememberJvm(JavaVM& vm);
void RememberSocket(const std::string& path);

}  // namespace heapcensus::agent
