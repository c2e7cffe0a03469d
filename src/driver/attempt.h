#pragma once

#include <optional>

#include "findings/findings.h"
#include "heapcensus/status.h"

namespace heapcensus {

/// How an engine's attempt ended: the last findings that it published, and what stopped it, if anything.
struct Attempt {
  std::optional<Findings> findings;
  Status status;
};

inline constexpr std::string_view kShallowFillersNote =
    "the JVM pads its heap with filler arrays, which are counted too, as int[] up to JDK 17";

}  // namespace heapcensus
