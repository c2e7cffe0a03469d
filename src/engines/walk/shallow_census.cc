#include "engines/walk/shallow_census.h"

#include "base/failure.h"
#include "driver/budget.h"
#include "engines/walk/class_catalog.h"
#include "graph/class_list.h"
#include "jvmti/walk.h"

namespace heapcensus {
namespace {

constexpr Millis kScanPerObject{90e-6};
constexpr Millis kTracePerObject{330e-6};

struct Counter {
  Budget& budget;
  Walk walk;
  std::vector<Tally> by_tag;  // Tag 0: a class that loaded after the tagging.
  std::uint64_t objects = 0;
};

jint JNICALL CountObject(jlong class_tag, jlong size, jlong* /*tag*/, jint /*length*/, void* data) {
  auto& counter = *static_cast<Counter*>(data);
  return counter.walk.Callback([&] {
    counter.by_tag.at(static_cast<std::size_t>(class_tag)).Add(static_cast<std::uint64_t>(size));
    if (++counter.objects % 4096 == 0) {
      const Millis paused = counter.walk.paused();
      counter.budget.CheckCancelled();
      counter.budget.CheckPause(paused, paused / 5);  // An abort ends the callbacks, but not the scan.
    }
    return 0;
  });
}

}  // namespace

Millis EstimateShallowPause(std::uint64_t objects, bool traces) {
  return (traces ? kTracePerObject : kScanPerObject) * static_cast<double>(objects);
}

Findings ShallowCensus(Jvm jvm, const Task& task, std::uint64_t walk_bytes, Budget& budget,
                       const WalkGuard& guard) {
  MemoryGauge gauge(budget);
  const ClassCatalog catalog(jvm, budget, walk_bytes);
  std::vector<ClassInfo> classes{{"(classes loaded during the report)", "unknown", kNoNode}};
  for (const ClassCatalog::Entry& entry : catalog.entries()) classes.push_back(entry.info);
  RefuseUnknownClasses(task, classes);

  Counter counter{budget, Walk(budget, guard), std::vector<Tally>(classes.size())};
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = CountObject;

  counter.walk.Run("IterateThroughHeap",
                   [&] { return catalog.env().IterateThroughHeap(0, nullptr, &callbacks, &counter); });
  gauge.Note();
  if (counter.objects == 0) {
    // Shenandoah does this when it cannot commit its bitmap.
    throw Failure(StatusCode::kOverBudget,
                  "the JVM had no native memory for a heap walk; raise its memory limit");
  }
  return ClassTable(task, WithNumberedLoaders(std::move(classes)), std::move(counter.by_tag))
      .CurrentFindings();
}

}  // namespace heapcensus
