#include "analysis/live_heap_of.h"
#include "graph/stored_graph.h"

namespace heapcensus {

HeapMarker MarkerOf(const StoredGraph& graph) {
  return [&graph](Supervisor& supervisor) {
    return std::make_unique<LiveHeapOf<StoredGraph>>(graph, Capabilities{}, supervisor);
  };
}

}  // namespace heapcensus
