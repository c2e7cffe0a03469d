#include "jvmti/graph_census.h"

#include <malloc.h>

#include "analysis/analyse.h"
#include "base/failure.h"
#include "jvmti/graph_capture.h"

namespace heapcensus {
namespace {

// For each object, at the slow end of what the supported JDKs take; see docs/performance.md.
constexpr GraphCost kByTag{Millis(2600e-6), 130};
constexpr GraphCost kByAddress{Millis(1300e-6), 100};

class InProcessSupervisor final : public Supervisor {
 public:
  InProcessSupervisor(Budget& budget, MemoryGauge& gauge, Outcome& outcome)
      : budget_(budget), gauge_(gauge), outcome_(outcome) {}

  void Poll() override {
    budget_.CheckTime();
    gauge_.Check();
  }
  void NotePeakMemory() override { gauge_.Note(); }
  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override {
    budget_.RequireMemory(gauge_.UsedBytes() + more_bytes, what);
  }
  void Publish(const Findings& findings) override { outcome_.findings = findings; }

 private:
  Budget& budget_;
  MemoryGauge& gauge_;
  Outcome& outcome_;
};

}  // namespace

GraphCost EstimateGraphCost(std::uint64_t objects, bool by_address) {
  const GraphCost each = by_address ? kByAddress : kByTag;
  return {each.pause * static_cast<double>(objects), each.memory_bytes * objects};
}

Outcome GraphCensus(Jvm jvm, const Question& question, const AddressSource* addresses, Budget& budget,
                    Millis spare) {
  Outcome outcome;
  outcome.status = Guarded([&] {
    MemoryGauge gauge(budget);
    ClassCatalog catalog(jvm);
    std::vector<ClassInfo> classes;
    for (const ClassCatalog::Entry& entry : catalog.entries()) classes.push_back(entry.info);
    RefuseUnknownClasses(question, std::move(classes));

    StoredGraph graph;
    std::vector<Node> subjects;
    const auto capture = [&](const AddressSource* source) {
      graph = StoredGraph();
      subjects.clear();
      GraphWalk walk(jvm, graph, source, budget, gauge);
      for (void* subject : question.subjects) {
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
    InProcessSupervisor supervisor(budget, gauge, outcome);
    Analysis(graph, question, supervisor, subjects).Run();
  });
#ifdef __GLIBC__
  malloc_trim(0);  // The JVM's tag map came from malloc, which would keep its pages.
#endif
  return outcome;
}

}  // namespace heapcensus
