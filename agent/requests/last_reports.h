#pragma once

#include "agent/requests/agent_context.h"

namespace heapcensus::agent {

/// For a JVM that shuts down: has the cache and the `exit` report written, within a bounded time. Throws a
/// Failure if that runs out.
void WriteLastReports(AgentContext& context);

/// Cancels the running task and refuses later ones. Waits a little for it to end its helper process.
void StopTasks(AgentContext& context);

}  // namespace heapcensus::agent
