#include "analysis/stored_analysis.h"

#include "analysis/analyse.h"

namespace heapcensus {

void AnalyseStoredGraph(const StoredGraph& graph, const Query& query, Supervisor& supervisor,
                        std::vector<Node> subjects) {
  Analysis(graph, query, supervisor, std::move(subjects)).Run();
}

}  // namespace heapcensus
