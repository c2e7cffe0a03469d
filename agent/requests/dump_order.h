#pragma once

#include <optional>
#include <string>

#include "agent/requests/agent_context.h"
#include "hprof/writer/write_dump.h"
#include "output/spare_file.h"

namespace heapcensus::agent {

/// One heap dump, from the opening of its file until that is in place. Its calls throw a Failure.
class DumpOrder {
 public:
  /// The dump goes to the request's file, or else to `pipe`, which a caller has passed on its socket.
  DumpOrder(AgentContext& context, const Request& request, int pipe);

  /// Has that task write the dump too. This must outlive it.
  void AddTo(Task& task) const;
  /// Throws unless the dump is whole. Returns what to tell.
  std::string Finish(const Answer& answer);

 private:
  hprof::Contents contents_;
  std::string name_ = "the caller's pipe";
  std::optional<SpareFile> file_;
  int descriptor_;
};

/// Throws unless the request names a place that can take a dump.
void RequireDumpFile(const Request& request);

}  // namespace heapcensus::agent
