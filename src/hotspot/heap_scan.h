#pragma once

#include <vector>

#include "analysis/supervisor.h"
#include "graph/heap_graph.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

struct Scanned {
  std::vector<Tally> by_class;
  std::uint64_t unreadable_bytes = 0;
};

/// Counts every object by its class, garbage included, by stepping from one to the next. It needs no memory
/// for an object, and gives up each page once it has passed it. `unused` lists the gaps within `used`, and
/// both are in ascending order. For the helper only.
///
/// G1 leaves dead objects in the heap after it has unloaded their classes, and then their sizes are lost.
/// With `live`, the scan goes on at the next live object. Without, it throws a Failure.
Scanned ScanHeap(const HeapReader& heap, const std::vector<Range>& used, const std::vector<Range>& unused,
                 const NodeSet* live, Supervisor& supervisor);

/// Visits the longs in dead objects that `is_candidate` accepts, each with its `Class.field`. It searches the
/// words, and looks for a header before each one, so it works in a heap that cannot be scanned.
void ForEachDeadHolder(const HeapReader& heap, const std::vector<Range>& used, const NodeSet& live,
                       const std::function<bool(std::uint64_t)>& is_candidate,
                       const std::function<void(std::uint64_t, const std::string&)>& visit);

}  // namespace heapcensus::hotspot
