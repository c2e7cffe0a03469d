#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings.h"
#include "graph/node_set.h"

namespace heapcensus {

/// Keeps an analysis within its budgets and takes its results. Stops it by throwing.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// Called every few milliseconds.
  virtual void Poll() {}
  /// Called wherever the analysis is about to free a large table.
  virtual void NotePeakMemory() {}
  /// Called before a step that will take about this much more memory.
  virtual void RequireMemory(std::uint64_t /*more_bytes*/, std::string_view /*what*/) {}
  /// From here on, only these objects are read.
  virtual void Marked(const NodeSet& /*live*/) {}
  /// Called after each step, so that a later failure loses nothing.
  virtual void Publish(const Findings& /*findings*/) {}

  /// Runs two independent steps, which together take `more_bytes`; `second` may get a thread of its own.
  virtual void RunBoth(const std::function<void()>& first, const std::function<void()>& second,
                       std::uint64_t /*more_bytes*/) {
    first();
    second();
  }
};

/// Turns a call for each object into an occasional Poll.
class Pacer {
 public:
  explicit Pacer(Supervisor& supervisor) : supervisor_(supervisor) {}

  void Step() {
    if (++steps_ % 65536 == 0) [[unlikely]]
      supervisor_.Poll();
  }

 private:
  Supervisor& supervisor_;
  std::uint32_t steps_ = 0;
};

}  // namespace heapcensus
