#pragma once

#include <memory>

#include "analysis/passes.h"
#include "graph/stored_graph.h"

namespace heapcensus {

/// The passes are slow to compile, so every user of a StoredGraph shares this one copy of them.
std::unique_ptr<HeapSource> SourceOfStored(const StoredGraph& graph);

}  // namespace heapcensus
