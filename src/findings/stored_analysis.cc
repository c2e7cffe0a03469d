#include "findings/stored_analysis.h"

#include "analysis/heap_passes.h"
#include "findings/analyse.h"

namespace heapcensus {

void AnalyseStoredGraph(const StoredGraph& graph, const Query& query, Host& host,
                        std::vector<Node> subjects) {
  Analyse(SourceOf(graph, false), query, host, std::move(subjects));
}

}  // namespace heapcensus
