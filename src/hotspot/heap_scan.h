#pragma once

#include <vector>

#include "analysis/supervisor.h"
#include "analysis/tally.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

/// Counts every object by its class, garbage included, by stepping from one to the next. It needs no memory
/// for an object, and gives up each page once it has passed it. `unused` lists the gaps within `used`, and
/// both are in ascending order. For the helper only.
///
/// Throws a Failure at anything that is no object of a known class. A collector may leave such remains
/// behind while it unloads classes.
std::vector<Tally> ScanHeap(const HeapReader& heap, const std::vector<Range>& used,
                            const std::vector<Range>& unused, Supervisor& supervisor);

}  // namespace heapcensus::hotspot
