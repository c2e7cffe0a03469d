#pragma once

#include "agent/requests/desk.h"

namespace heapcensus::agent {

/// For a JVM that shuts down: has the cache and the `exit` report written, within a bounded time. Throws a
/// Failure if that runs out.
void WriteLastReports(Desk& desk);

/// Cancels the running inquiry and refuses later ones. Waits a little for it to end its helper process.
void StopInquiries(Desk& desk);

}  // namespace heapcensus::agent
