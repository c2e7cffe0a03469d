#include "hotspot/survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/failure.h"
#include "base/text.h"
#include "hotspot/callback_address.h"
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

std::string Collector(const VmStructs& vm) {
  constexpr std::array<std::pair<const char*, const char*>, 7> kByFlag{{{"UseG1GC", "G1"},
                                                                        {"UseParallelGC", "Parallel"},
                                                                        {"UseShenandoahGC", "Shenandoah"},
                                                                        {"UseZGC", "ZGC"},
                                                                        {"UseConcMarkSweepGC", "CMS"},
                                                                        {"UseEpsilonGC", "Epsilon"},
                                                                        {"UseSerialGC", "Serial"}}};
  for (const auto& [flag, name] : kByFlag) {
    if (vm.IsOn(flag)) return name;
  }
  // On a small machine JDK 8 falls back to Serial without setting its flag.
  return vm.Find({"GenCollectedHeap::_gens"}) && !vm.IsOn("UseParNewGC") ? "Serial" : "";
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

SnapshotPlan Plan(const VmStructs& vm, const std::string& collector) {
  if (collector == "ZGC")
    throw Failure(kUnavailable, "ZGC keeps its heap in shared memory, which a fork does not freeze");
  if (collector != "G1" && collector != "Parallel" && collector != "Serial" && collector != "Shenandoah") {
    throw Failure(kUnavailable, "it does not know {} collector",
                  collector.empty() ? "this" : "the " + collector);
  }
  const Layout layout = ReadLayout(vm);
  if (collector == "Shenandoah" && layout.jdk < 17)
    throw Failure(kUnavailable, "it knows Shenandoah from JDK 17 on");
  if (IsSharedMemory(layout.objects.heap)) {
    throw Failure(kUnavailable, "the heap is in shared memory, which a fork does not freeze");
  }
  const bool transparent = vm.IsOn("UseTransparentHugePages");
  if (vm.IsOn("UseLargePages") && !transparent) {
    throw Failure(kUnavailable, "the heap is in explicit huge pages, which may run out when copied on write");
  }
  return {layout, FreeSpace(vm, layout.objects.heap), transparent};
}

}  // namespace

Survey SurveyJvm(JavaVM& vm) {
  Survey survey;
  const Status status = Guarded([&] {
    const VmStructs structs(vm);
    survey.addresses = {AddressOfObject, AddressOfReferrer};
    survey.collector = Collector(structs);
    survey.plan = Plan(structs, survey.collector);
    const int jdk = survey.plan->layout.jdk;
    if (!kProvenProcessor || std::count(kProvenJdks.begin(), kProvenJdks.end(), jdk) == 0) {
      throw Failure(kUnavailable, "it is proven only on JDK {} on x86-64; engine:snapshot tries it anyway",
                    fmt::join(kProvenJdks, ", "));
    }
  });
  survey.obstacle = status.message();
  return survey;
}

}  // namespace heapcensus::hotspot
