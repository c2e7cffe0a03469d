#include "analysis/stored_source.h"

#include "analysis/heap_passes.h"

namespace heapcensus {

std::unique_ptr<HeapSource> SourceOfStored(const StoredGraph& graph) {
  return std::make_unique<SourceOf<StoredGraph>>(graph, false);
}

}  // namespace heapcensus
