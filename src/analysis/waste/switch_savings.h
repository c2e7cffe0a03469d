#pragma once

#include <cstdint>
#include <optional>

#include "analysis/objects/live_objects.h"

namespace heapcensus {

/// What the live objects would shrink by under a switch of the JVM. Nothing where it has none to turn on.
struct SwitchSavings {
  std::optional<std::uint64_t> compact_headers;
  std::optional<std::uint64_t> narrow_references;
};

SwitchSavings FindSwitchSavings(const LiveObjects& live, const ObjectModel& model);

}  // namespace heapcensus
