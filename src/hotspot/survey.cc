#include "hotspot/survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/failure.h"
#include "base/text.h"
#include "system/huge_pages.h"
#include "system/proc_file.h"

namespace heapcensus::hotspot {
namespace {

constexpr StatusCode kUnavailable = StatusCode::kUnavailable;
constexpr std::array kProvenJdks{8, 11, 17, 21, 25};
#ifdef __x86_64__
constexpr bool kProvenProcessor = true;
#else
constexpr bool kProvenProcessor = false;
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

bool IsSharedMemory(Range heap) {
  const std::string maps = ReadKernelFile("/proc/self/maps");
  if (maps.empty()) throw Failure(kUnavailable, "/proc cannot be read");
  const std::vector<std::string_view> lines = Split(maps, '\n');
  return std::any_of(lines.begin(), lines.end(), [&](std::string_view line) {
    Address begin = 0;
    std::from_chars(line.begin(), line.end(), begin, 16);
    return begin >= heap.begin && begin < heap.end && Split(line, ' ').at(1).ends_with('s');
  });
}

SnapshotPlan Plan(JavaVM& jvm, const VmStructs& vm, Collector collector) {
  if (collector == Collector::kZgc)
    throw Failure(kUnavailable, "ZGC keeps its heap in shared memory, which a fork does not freeze");
  if (collector == Collector::kUnknown) throw Failure(kUnavailable, "it does not know this collector");
  if (collector == Collector::kCms || collector == Collector::kEpsilon)
    throw Failure(kUnavailable, "it does not know the {} collector", NameOf(collector));
  if (collector == Collector::kShenandoah && vm.Jdk() < 17)
    throw Failure(kUnavailable, "it knows Shenandoah from JDK 17 on");
  const Layout layout = ReadLayout(vm);
  if (IsSharedMemory(layout.objects.heap)) {
    throw Failure(kUnavailable, "the heap is in shared memory, which a fork does not freeze");
  }
  const bool transparent = vm.IsOn("UseTransparentHugePages");
  if (vm.IsOn("UseLargePages") && !transparent) {
    throw Failure(kUnavailable, "the heap is in explicit huge pages, which may run out when copied on write");
  }
  return {layout, Spaces(vm, layout.objects.heap), JavaThreads(vm), LibraryImage(jvm),
          GetsHugePages(transparent)};
}

}  // namespace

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
    survey.biased_locking = structs.IsOn("UseBiasedLocking");
    survey.walks_hash_objects = survey.jdk >= 21 && survey.collector != Collector::kZgc;
    // Reports do without, and say what they miss.
    static_cast<void>(Guarded([&] { survey.stacks = {JavaThreads(structs), Frames(structs)}; }));
    static_cast<void>(Guarded([&] { survey.metaspace = MetaspaceGauge(structs); }));
    survey.plan = Plan(vm, structs, survey.collector);
    if (!kProvenProcessor || std::count(kProvenJdks.begin(), kProvenJdks.end(), survey.jdk) == 0) {
      throw Failure(kUnavailable, "it is proven only on JDK {} on x86-64; engine:snapshot tries it anyway",
                    fmt::join(kProvenJdks, ", "));
    }
  });
  survey.obstacle = status.message();
  return survey;
}

}  // namespace heapcensus::hotspot
