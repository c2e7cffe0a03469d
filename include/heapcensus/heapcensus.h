#pragma once

#include <jni.h>

#include "heapcensus/output.h"
#include "heapcensus/report.h"
#include "heapcensus/request.h"
#include "heapcensus/status.h"

namespace heapcensus {

/// Runs `request` on a started JVM and blocks until the report is ready. The calling thread must be
/// attached to `vm`, with no Java exception pending. Calls from several threads take turns.
/// `file`, `mode` and the triggers play no part, and the commands that steer the agent, such as `status`,
/// are refused. Nothing is allocated in the Java heap. With a trigger that fires by itself, such as
/// `Trigger::kSignal`, an unknown class is a warning instead of an error.
Result<Report> TakeCensus(JavaVM& vm, const Request& request, Trigger trigger = Trigger::kApi);

/// `TakeCensus`, then `WriteReport` in the request's format. If the census fails, `output` is untouched.
Status Run(JavaVM& vm, const Request& request, Output& output);

}  // namespace heapcensus
