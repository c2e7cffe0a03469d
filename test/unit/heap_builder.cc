#include "test/unit/heap_builder.h"

#include <functional>
#include <future>

#include "findings/analyse.h"

namespace heapcensus::test {

void Recorder::Parallel(unsigned threads, const std::function<void(Hand)>& work) {
  std::vector<std::future<void>> others;
  for (unsigned index = 1; index < threads; ++index)
    others.push_back(std::async(std::launch::async, work, Hand{index, 0}));
  work({0, 0});
  for (std::future<void>& other : others) other.get();
}

Findings Analyse(const StoredGraph& graph, const std::string& request, bool class_may_load_later) {
  const Query query{*ParseRequest(request), class_may_load_later};
  Recorder recorder;
  Analyse(*SourceOfStored(graph), query, recorder);
  return recorder.published.back();
}

}  // namespace heapcensus::test
