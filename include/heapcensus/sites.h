#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heapcensus/occasion.h"

namespace heapcensus {

// The parts of a report that say where live objects were allocated. docs/sites.md defines them.

struct Site {
  std::string at;           ///< The user's line to look at: `Shop.order(Shop.java:30)`.
  std::string class_name;   ///< Of most of the bytes.
  std::uint64_t bytes = 0;  ///< An estimate.
  std::uint64_t samples = 0;
  std::uint64_t oldest_ms = 0;
  std::uint64_t newest_ms = 0;
  bool is_arriving = false;
  std::vector<StackFrame>
      stack;  ///< Innermost first. For a finding, the stack with most of the site's bytes.
};

/// Where the objects of a finding were allocated.
struct Allocated {
  std::string summary;
  std::uint64_t bytes = 0;  ///< This estimate and the samples cover the sites that are not listed too.
  std::uint64_t samples = 0;
  std::uint64_t older_bytes = 0;  ///< From before the tracking. 0 unless chance cannot explain it.
  std::vector<Site> sites;        ///< Most bytes first.
  std::vector<Site> lines = {};   ///< For the whole heap, the totals by `at`, without stacks.
};

}  // namespace heapcensus
