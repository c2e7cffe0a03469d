#include "test/unit/heap_builder.h"

#include <functional>
#include <future>

#include "steps/analyse.h"

namespace heapcensus::test {

void Recorder::Parallel(unsigned threads, const std::function<void(WorkerId)>& work) {
  std::vector<std::future<void>> others;
  for (unsigned index = 1; index < threads; ++index)
    others.push_back(std::async(std::launch::async, work, WorkerId{index, 0}));
  work({0, 0});
  for (std::future<void>& other : others) other.get();
}

Findings Analyse(const StoredGraph& graph, const std::string& request, bool class_may_load_later) {
  const Task task{*ParseRequest(request), class_may_load_later};
  Recorder recorder;
  Analyse(*MarkerOf(graph)(recorder), task, recorder);
  return recorder.published.back();
}

}  // namespace heapcensus::test
