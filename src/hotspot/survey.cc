#include "hotspot/survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/failure.h"
#include "system/huge_pages.h"

namespace heapcensus::hotspot {
namespace {

constexpr StatusCode kUnavailable = StatusCode::kUnavailable;
constexpr std::array kProvenJdks{8, 11, 17, 21, 22, 23, 24, 25, 26, 27};
#if defined(__x86_64__)
constexpr int kFirstJdkProvenOnThisProcessor = 8;
#elif defined(__aarch64__)
constexpr int kFirstJdkProvenOnThisProcessor = 17;
#else
constexpr int kFirstJdkProvenOnThisProcessor = 1000;
#endif
static_assert(sizeof(Address) == 8 && std::endian::native == std::endian::little);

struct KnownCollector {
  Collector collector;
  std::string_view flag;
  std::string_view name;
};
constexpr std::array<KnownCollector, 7> kCollectors{
    {{Collector::kG1, "UseG1GC", "G1"},
     {Collector::kParallel, "UseParallelGC", "Parallel"},
     {Collector::kShenandoah, "UseShenandoahGC", "Shenandoah"},
     {Collector::kZgc, "UseZGC", "ZGC"},
     {Collector::kCms, "UseConcMarkSweepGC", "CMS"},
     {Collector::kEpsilon, "UseEpsilonGC", "Epsilon"},
     {Collector::kSerial, "UseSerialGC", "Serial"}}};

Collector CollectorOf(const VmStructs& vm) {
  for (const KnownCollector& known : kCollectors) {
    if (vm.IsOn(known.flag)) return known.collector;
  }
  // On a small machine JDK 8 falls back to Serial without setting its flag.
  return vm.Find({"GenCollectedHeap::_gens"}) && !vm.IsOn("UseParNewGC") ? Collector::kSerial
                                                                         : Collector::kUnknown;
}

SnapshotPlan Plan(JavaVM& jvm, const VmStructs& vm, Collector collector) {
  if (collector == Collector::kUnknown) throw Failure(kUnavailable, "it does not know this collector");
  if (collector == Collector::kCms || collector == Collector::kEpsilon)
    throw Failure(kUnavailable, "it does not know the {} collector", NameOf(collector));
  if ((collector == Collector::kShenandoah || collector == Collector::kZgc) && vm.Jdk() < 17)
    throw Failure(kUnavailable, "it knows {} from JDK 17 on", NameOf(collector));
  if (vm.IsOn("UseFieldFlattening") || vm.IsOn("UseArrayFlattening"))
    throw Failure(kUnavailable, "it cannot read value objects that lie flat in fields and arrays");
  const Layout layout = ReadLayout(vm);
  const bool transparent = vm.IsOn("UseTransparentHugePages");
  if (vm.IsOn("UseLargePages") && !transparent) {
    throw Failure(kUnavailable, "the heap is in explicit huge pages, which may run out when copied on write");
  }
  SnapshotPlan plan{layout,
                    Spaces(vm, layout.objects.heap),
                    JavaThreads(vm),
                    LibraryImage(jvm),
                    GetsHugePages(transparent),
                    layout.objects.heap.bytes()};
  const ZHeap* zgc = plan.spaces.zgc();
  if (zgc != nullptr) {
    plan.layout.objects.heap = zgc->View();
    plan.most_heap_bytes = vm.Flag<std::uint64_t>("MaxHeapSize").value();
  }
  const std::optional<Mapping> shared = SharedMappingIn(plan.layout.objects.heap);
  if (shared && (zgc == nullptr || DescriptorOf(*shared) < 0))
    throw Failure(kUnavailable, "the heap is in shared memory, which a fork does not freeze");
  if (shared) plan.heap_file = {DescriptorOf(*shared), shared->inode};
  if (zgc != nullptr) plan.huge_pages = !shared && GetsHugePages(true);
  return plan;
}

}  // namespace

std::optional<Mapping> SharedMappingIn(Range heap) {
  for (const Mapping& mapping : OwnMappings()) {
    if (mapping.is_shared && heap.Contains(mapping.begin)) return mapping;
  }
  return std::nullopt;
}

std::string_view NameOf(Collector collector) {
  const auto* known = std::ranges::find(kCollectors, collector, &KnownCollector::collector);
  return known == kCollectors.end() ? "" : known->name;
}

Survey SurveyJvm(JavaVM& vm) {
  Survey survey;
  const Status status = Guarded([&] {
    const VmStructs structs(vm);
    survey.jdk = structs.Jdk();
    survey.collector = CollectorOf(structs);
    survey.walks_rebuild_objects =
        survey.jdk >= 16 && (structs.IsOn("DoEscapeAnalysis") || structs.IsOn("UseJVMCICompiler"));
    survey.merges_objects = structs.Flag<bool>("ReduceAllocationMerges").has_value();
    survey.biased_locking = structs.IsOn("UseBiasedLocking");
    survey.walks_hash_objects = survey.jdk >= 21 && survey.collector != Collector::kZgc;
    // Reports do without, and say what they miss.
    static_cast<void>(Guarded([&] {
      survey.stacks = {JavaThreads(structs), Frames(structs), ThreadScan(structs)};
    }));
    static_cast<void>(Guarded([&] { survey.gauges = Gauges(structs); }));
    static_cast<void>(Guarded([&] { survey.memory_map.emplace(vm, structs); }));
    survey.plan = Plan(vm, structs, survey.collector);
    survey.is_newer_than_known = survey.jdk > kProvenJdks.back();
    if (survey.jdk < kFirstJdkProvenOnThisProcessor)
      throw Failure(kUnavailable,
                    "it is not proven for this JDK on this processor; engine:snapshot tries it anyway");
    if (!survey.is_newer_than_known && std::ranges::count(kProvenJdks, survey.jdk) == 0)
      throw Failure(kUnavailable, "it is proven only on JDK {}; engine:snapshot tries it anyway",
                    fmt::join(kProvenJdks, ", "));
  });
  survey.obstacle = status.message();
  return survey;
}

}  // namespace heapcensus::hotspot
