#pragma once

#include <optional>

#include "analysis/supervisor.h"
#include "heapcensus/status.h"

namespace heapcensus {

/// How an engine's attempt ended: the last findings that it published, and what stopped it, if anything.
struct Outcome {
  std::optional<Findings> findings;
  Status status;
};

}  // namespace heapcensus
