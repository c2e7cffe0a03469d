#include "findings/stored_analysis.h"

#include "findings/analyse.h"

namespace heapcensus {

void AnalyseStoredGraph(const StoredGraph& graph, const Query& query, Host& host,
                        std::vector<Node> subjects) {
  Analysis(graph, query, host, std::move(subjects)).Run();
}

}  // namespace heapcensus
