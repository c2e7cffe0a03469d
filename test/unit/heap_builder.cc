#include "test/unit/heap_builder.h"

namespace heapcensus::test {

void Analyse(const StoredGraph& graph, const Query& query, Supervisor& supervisor) {
  Analysis(graph, query, supervisor).Run();
}

Findings Analyse(const StoredGraph& graph, const std::string& request, bool class_may_load_later) {
  const Query query{*ParseRequest(request), class_may_load_later};
  Recorder recorder;
  Analyse(graph, query, recorder);
  return recorder.published.back();
}

}  // namespace heapcensus::test
