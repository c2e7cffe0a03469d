#include "engines/walk/graph_census.h"

#include "analysis/live_heap.h"
#include "base/failure.h"
#include "driver/driver.h"
#include "engines/walk/graph_capture.h"

namespace heapcensus {
namespace {

// For each object, at the slow end of what the supported JDKs take on a 2 GHz core.
constexpr GraphCost kByTag{Millis(2600e-6), 130};
constexpr GraphCost kByAddress{Millis(1300e-6), 100};

}  // namespace

GraphCost EstimateGraphCost(std::uint64_t objects, bool by_address) {
  const GraphCost each = by_address ? kByAddress : kByTag;
  return {each.pause * static_cast<double>(objects), each.memory_bytes * objects};
}

Attempt GraphCensus(Jvm jvm, const Task& task, std::span<void* const> handles, const AddressSource* addresses,
                    Budget& budget, Millis spare, const WalkGuard& guard) {
  Attempt attempt;
  const Status status = Guarded([&] {
    MemoryGauge gauge(budget);
    ClassCatalog catalog(jvm, budget, 0);
    std::vector<ClassInfo> classes;
    for (const ClassCatalog::Entry& entry : catalog.entries()) classes.push_back(entry.info);
    RefuseUnknownClasses(task, classes);

    StoredGraph graph;
    std::vector<Node> subjects;
    const auto capture = [&](const AddressSource* source) {
      graph = StoredGraph();
      subjects.clear();
      GraphWalk walk(jvm, graph, source, budget, gauge, guard);
      for (void* subject : WithTracked({handles.begin(), handles.end()}, task.tracking.get())) {
        const LocalFrame frame(jvm.jni);
        jobject object = jvm.jni.NewLocalRef(static_cast<jobject>(subject));
        subjects.push_back(object == nullptr ? kNoNode : walk.Pin(object));
      }
      CaptureGraph(jvm, catalog, graph, walk, spare);
    };
    try {
      capture(addresses);
    } catch (const AddressesUnusable&) {
      capture(nullptr);
    }
    attempt = AnalyseHere(MarkerOf(graph), task, subjects, budget, gauge);
  });
  if (!status.ok()) attempt.status = status;
  ReturnFreedMemory();  // The JVM's tag map came from malloc.
  return attempt;
}

}  // namespace heapcensus
