#include "test/unit/heap_builder.h"

namespace heapcensus::test {

void Analyse(const StoredGraph& graph, const Question& question, Supervisor& supervisor) {
  Analysis(graph, question, supervisor).Run();
}

Findings Analyse(const StoredGraph& graph, const std::string& request, bool class_may_load_later) {
  const Question question{*ParseRequest(request), class_may_load_later};
  Recorder recorder;
  Analyse(graph, question, recorder);
  return recorder.published.back();
}

}  // namespace heapcensus::test
