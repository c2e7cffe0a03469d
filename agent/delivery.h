#pragma once

#include <mutex>

#include "report/history.h"

namespace heapcensus::agent {

/// Held from the start of a report until it is written, so that reports keep their order and never
/// interleave.
std::timed_mutex& ReportTurn();

/// Writes the report where the request says, and returns that place. If that fails, the report goes to
/// standard error and this throws. Hold the turn.
std::string Deliver(const Report& report, const Request& request);

/// The same for reports from the cache; it throws after the last of them.
void Deliver(const std::vector<History::Entry>& entries);

/// Whether the request's file could be written now. Leaves no file behind.
Status CheckDestination(const Request& request);

/// With its `%p`, `%t` and `%n` filled in.
std::string PathNow(std::string_view pattern);

}  // namespace heapcensus::agent
