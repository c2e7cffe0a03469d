#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/requests/agent_context.h"
#include "agent/requests/dump_order.h"

namespace heapcensus::agent {

/// Why a trigger fired, and what its report is to show for that.
struct Occasion {
  Trigger trigger = Trigger::kSignal;
  std::string cause = {};
  ObjectHandle failing_thread = nullptr;
  bool only_threads = false;
  bool ends_jvm = false;
  std::uint64_t used_bytes = 0;  ///< What a threshold saw.
  std::optional<Call> call = {};
  std::vector<ObjectHandle> subjects = {};  ///< The objects in that call's variables.
  /// Gives those variables. It gets a size for each subject, or none.
  std::function<std::vector<Local>(const std::vector<std::optional<std::uint64_t>>& retained)>
      describe_locals = {};
  std::shared_ptr<const Baseline> since = {};  ///< To compare with, in place of the request's report before.
  std::optional<std::chrono::milliseconds> timeout = {};  ///< Where less than the request's is allowed.
  std::shared_ptr<DumpOrder> dump = {};                   ///< To write beside the report.
};

/// Gives the occasion the dump that is armed for out-of-memory, if any. A failure goes to standard error.
void OrderDump(AgentContext& context, Occasion& occasion);

/// On a thread that is attached to the JVM: runs an armed request, and caches or writes its report. Failures
/// go to standard error. Returns what a later report can be compared with, if there is anything.
std::shared_ptr<const Baseline> Fire(AgentContext& context, ArmedRequest& armed, const Occasion& occasion);

/// The two halves of Fire, for a caller that gets the answer in another way. The second makes no call into
/// the JVM, unless `describe_locals` does.
Task TaskFor(const AgentContext& context, const Request& request, const Occasion& occasion);
std::shared_ptr<const Baseline> Conclude(AgentContext& context, ArmedRequest& armed, const Occasion& occasion,
                                         Answer answer);

/// How long an application's thread waits for its report, which may have another before it.
Millis LongestHold(const Request& request);

}  // namespace heapcensus::agent
