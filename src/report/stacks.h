#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

// A report as the stacks that flame graphs and profilers take.

struct StackLine {
  std::string text;
  const StackFrame* frame = nullptr;  ///< Where it is a call.
};

/// The allocation sites if the report has them, else the tree of retainers, else the classes. Outermost
/// first.
void ForEachStack(const Census& census,
                  const std::function<void(const std::vector<StackLine>&, std::uint64_t bytes)>& visit);

Retainer TreeOfSites(const Allocated& sites);

}  // namespace heapcensus
