#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "analysis/supervisor.h"
#include "findings/findings.h"
#include "findings/steps.h"
#include "graph/node_set.h"

namespace heapcensus {

/// What runs an Analysis: the helper, or the JVM's or the command line's own process. Several threads may
/// call it.
class Host : public Supervisor {
 public:
  /// How much more memory the analysis may take now.
  virtual std::uint64_t SpareBytes() { return std::numeric_limits<std::uint64_t>::max() / 4; }

  /// Throws a Failure unless a step may take about this much more.
  virtual void RequireMemory(std::uint64_t /*more_bytes*/, std::string_view /*what*/) {}

  /// From here on, only these objects are read, and only so much of them.
  virtual void Marked(const NodeSet& /*live*/, Reads /*reads*/) {}

  /// Called after each step, by one thread at a time, so that a later failure loses nothing.
  virtual void Publish(const Findings& findings) = 0;
};

}  // namespace heapcensus
