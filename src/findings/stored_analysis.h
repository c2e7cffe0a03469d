#pragma once

#include "findings/host.h"
#include "findings/query.h"
#include "graph/stored_graph.h"

namespace heapcensus {

/// Analyses a StoredGraph. That is slow to compile, so every caller shares this one copy.
void AnalyseStoredGraph(const StoredGraph& graph, const Query& query, Host& host,
                        std::vector<Node> subjects = {});

}  // namespace heapcensus
