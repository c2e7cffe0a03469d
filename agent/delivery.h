#pragma once

#include "heapcensus/heapcensus.h"

namespace heapcensus::agent {

/// Takes a census and writes it where the request says. Requests take turns, so reports never interleave.
/// A report that cannot be written goes to standard error. The caller tells the user of any failure.
Status Deliver(JavaVM& vm, const Request& request, Trigger trigger);

/// Whether the request's file could be written now. Leaves no file behind.
Status CheckDestination(const Request& request);

}  // namespace heapcensus::agent
