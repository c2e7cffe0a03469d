#pragma once

#include <optional>

#include "analysis/leaks/suspects.h"

namespace heapcensus {

/// The object that retains over half of the heap, if a glance finds one. That takes a small part of the time
/// that all the suspects do, which matters where a report may be cut off.
///
/// A breadth-first search soon runs out of healthy objects, and is then inside the leak. So the paths of the
/// objects that it meets last give a candidate, and marking what lies outside that gives its exact size.
std::optional<SuspectFacts> FindLargestSuspect(LiveObjects& live, Searches& searches);

}  // namespace heapcensus
