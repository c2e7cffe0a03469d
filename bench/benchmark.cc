// Measures heapcensus beside the JDK's own tools and VisualVM, and prints Markdown.
// Usage: benchmark [SECTION...]

#include <fmt/format.h>

#include <iterator>
#include <set>
#include <sstream>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "bench/features.h"
#include "bench/measure.h"
#include "system/proc_file.h"
#include "test/support/full_pod.h"

namespace heapcensus::bench {
namespace {

using test::JavaProcess;
using test::Json;
using test::Words;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used.

constexpr int kRuns = 5;
constexpr auto kVisualVmJar = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar";

struct Workload {
  std::string name;
  Words arguments;
  std::string class_for_visualvm = {};
};

struct Figures {
  double objects = 0;
  double memory_bytes = 0;
  Timing census;
  Timing histogram;
  Timing dump;
};

void AskVisualVm(const Workload& workload, const std::string& dump, const Figures& figures,
                 const Json& report) {
  const Clock::time_point start = Clock::now();
  test::Process analysis({test::JvmConfig().Home().value() / "bin/java", "-Xmx12g", "-cp", kVisualVmJar,
                          std::string(HEAPCENSUS_BENCH_DIR) + "/VisualVmRetained.java", dump,
                          workload.class_for_visualvm});
  std::uint64_t retained = 0;
  double peak_kib = 0;
  if (analysis.Wait() != 0 || !(std::istringstream(analysis.Out()) >> retained >> peak_kib)) {
    throw std::runtime_error("VisualVM failed: " + analysis.Err());
  }
  const std::uint64_t ours = test::Row(report, workload.class_for_visualvm)["retained_bytes"];
  fmt::print("| | dump, then VisualVM | {} | {} | {}; {} retains {} against our {} |\n",
             Readable(figures.dump.pause_ms), Readable(figures.dump.elapsed_ms + Since(start).count()),
             Size(peak_kib * 1024), workload.class_for_visualvm, Grouped(retained), Grouped(ours));
}

void Compare(const Workload& workload, bool with_visualvm) {
  JavaProcess jvm({{}, workload.arguments});
  const Json report = FullReport(jvm, "top=0");
  Figures figures;
  figures.objects = report["totals"]["count"];
  const bool huge = figures.objects > 5e7;
  // heapcensus goes first, on the heap as the application left it: the other two compact it.
  figures.census = Time(jvm, kRuns, [&] { FullReport(jvm); });
  figures.memory_bytes = PeakGrowthBytes(jvm, [&] { FullReport(jvm); });
  figures.histogram = Time(jvm, huge ? 1 : kRuns, [&] { jvm.ClassHistogram(); });
  const test::TempDir folder;
  int dumps = 0;
  const auto last_dump = [&] { return folder / (std::to_string(dumps) + ".hprof"); };
  figures.dump = Time(jvm, huge ? 1 : 3, [&] {
    ++dumps;
    jvm.Attach({"jcmd", "GC.heap_dump " + last_dump()});
  });

  fmt::print("| {}, {} objects | heapcensus | {} | {} | {}, {:.1f} B an object |\n", workload.name,
             Grouped(report["totals"]["count"]), Readable(figures.census.pause_ms),
             Readable(figures.census.elapsed_ms), Size(figures.memory_bytes),
             figures.memory_bytes / figures.objects);
  fmt::print("| | `GC.class_histogram` | {} | {} | |\n", Readable(figures.histogram.pause_ms),
             Readable(figures.histogram.elapsed_ms));
  fmt::print("| | `GC.heap_dump` | {} | {} | a file of {} |\n", Readable(figures.dump.pause_ms),
             Readable(figures.dump.elapsed_ms), ReadableBytes(std::filesystem::file_size(last_dump())));
  if (with_visualvm && !workload.class_for_visualvm.empty())
    AskVisualVm(workload, last_dump(), figures, report);
}

void Heaps(bool with_visualvm) {
  fmt::print("| Heap | Tool | Pause | Time to the answer | Memory |\n|---|---|--:|--:|---|\n");
  Compare({"Shop", {"-Xmx200m", "Shop", "1000000"}, "Shop$Order"}, with_visualvm);
  Compare({"Shop", {"-Xmx2g", "Shop", "10000000"}, "Shop$Order"}, with_visualvm);
  Compare({"Shop", {"-Xmx12g", "Shop", "100000000"}}, with_visualvm);
  Compare({"H2", {"-Xmx2g", "H2Rows", "1000000"}, "org.h2.result.DefaultRow"}, with_visualvm);
  Compare({"Web, all shared", {"-Xmx2g", "Web", "10000000"}}, with_visualvm);
}

void Sleep() { std::this_thread::sleep_for(std::chrono::seconds(2)); }

void BusyJvms() {
  fmt::print(
      "| Allocation | Tool | Pause | Time | Work lost | Memory, copied pages included "
      "|\n|---|---|--:|--:|--:|--:|\n");
  for (const auto& [name, load] :
       {std::pair("none", ""), {"200 MB/s", "paced"}, {"full speed", "allocate"}}) {
    const bool idle = *load == 0;
    JavaProcess jvm({{},
                     Words{"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch", "Busy", "2500000"} +
                         (idle ? Words{} : Words{load})});
    FullReport(jvm);
    Sleep();
    const auto row = [&, name = name](std::string_view tool, bool with_memory,
                                      const std::function<void()>& action) {
      std::vector<double> lost_ms;
      std::vector<double> memory;
      const Timing timing = Time(jvm, 3, action);
      for (int run = 0; run < 3; ++run) {
        if (with_memory) memory.push_back(PeakGrowthBytes(jvm, action));
        if (idle) continue;
        Sleep();
        const double usual = WorkRate(jvm, Sleep);
        // The window goes on after the action, since write-protected pages still fault then.
        const Clock::time_point start = Clock::now();
        const double rate = WorkRate(jvm, [&] {
          action();
          Sleep();
        });
        lost_ms.push_back(std::max(1 - rate / usual, 0.0) * Since(start).count());
      }
      fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, tool, Readable(timing.pause_ms),
                 Readable(timing.elapsed_ms), idle ? "" : Readable(Median(lost_ms)),
                 with_memory ? Size(Median(memory)) : "");
    };
    row("heapcensus", true, [&] { FullReport(jvm); });
    if (std::string_view(load) == "allocate")
      row("`GC.class_histogram`", false, [&] { jvm.ClassHistogram(); });
  }
}

void Stacks() {
  fmt::print(
      "| JDK | Pause | `GC.class_histogram`'s | Ratio | Growth of the JVM | With the helper "
      "|\n|--:|--:|--:|--:|--:|--:|\n");
  for (const int jdk : {8, 11, 17, 21, 25}) {
    if (!test::JvmConfig{jdk}.Home()) continue;
    JavaProcess jvm({{jdk}, {"DeepStacks", "1000", "120"}});
    const auto peak = [&] {
      return static_cast<double>(
          SumOfKey(test::ReadFile(fmt::format("/proc/{}/status", jvm.pid())), "VmHWM").value());
    };
    const double before = peak();
    const double memory = PeakGrowthBytes(jvm, [&] { FullReport(jvm); });
    const double ours = Time(jvm, 9, [&] { FullReport(jvm); }).pause_ms;
    const double growth = peak() - before;
    const double theirs = Time(jvm, 9, [&] { jvm.ClassHistogram(); }).pause_ms;
    fmt::print("| {} | {} | {} | {:.2f} | {} | {} |\n", jdk, Readable(ours), Readable(theirs), ours / theirs,
               Size(growth), Size(memory));
  }
}

void IdleAgent() {
  std::array<std::vector<double>, 2> rates;
  for (std::size_t run = 0; run < 14; ++run) {
    const Words agent = run % 2 == 0 ? Words{} : Words{test::AgentPath("threshold=95%")};
    JavaProcess jvm(
        {{}, agent + Words{"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "Busy", "100000", "allocate"}});
    Sleep();
    rates.at(run % 2).push_back(WorkRate(jvm, Sleep));
  }
  const double without = Median(rates[0]);
  const auto [least, most] = std::minmax_element(rates[0].begin(), rates[0].end());
  fmt::print(
      "With `oom`, `threshold` and a signal armed, throughput is {:.3f} of that without. Runs without it "
      "span {:.3f} to "
      "{:.3f}.\n",
      Median(rates[1]) / without, *least / without, *most / without);
}

double DumpMillis(JavaProcess& jvm) {
  return Time(jvm, 1,
              [&] {
                const test::TempDir folder;
                jvm.Attach({"jcmd", "GC.heap_dump " + folder / "heap.hprof"});
              })
      .elapsed_ms;
}

void LeakRow(const Workload& workload, const std::string& filling) {
  JavaProcess jvm({{}, workload.arguments});
  if (!filling.empty()) jvm.Converse(filling);
  const Json totals = FullReport(jvm, "depth=0,shallow")["totals"];
  const int runs = totals["count"] > 5e7 ? 1 : 3;
  const double histogram = Time(jvm, runs, [&] { FullReport(jvm); }).elapsed_ms;
  Json report;
  const double suspects = Time(jvm, runs, [&] { report = FullReport(jvm, "suspects"); }).elapsed_ms;
  const double live = report["totals"]["bytes"];
  // The least share of the live heap, beside 16 MiB, with which the suspects still come.
  int percent = 0;
  while (percent < 20 &&
         !jvm.Ask(fmt::format("suspects,depth=0,maxmemory={:.0f}k", (0x1p24 + live * percent / 100) / 1024))
              .contains("suspects"))
    ++percent;
  const double dump = DumpMillis(jvm);
  fmt::print("| {} | {:.0f} million in {} | {} | {:.2f} | {:.2f} | 16 MiB + {}% |\n", workload.name,
             report["totals"]["count"].get<double>() / 1e6, Size(live), Readable(dump), histogram / dump,
             suspects / dump, percent);
}

void Leaks() {
  fmt::print(
      "| Heap | Objects | `GC.heap_dump` | `histogram` | `suspects` | Memory for suspects "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  LeakRow({"Shop", {"-Xmx2g", "Shop", "10000000"}}, "");
  LeakRow({"H2", {"-Xmx2g", "H2Rows", "1000000"}}, "");
  LeakRow({"LinkedHashMap", {"-Xmx2g", "Hoard", "linkedmap"}}, "add 2000000");
  LeakRow({"LinkedList", {"-Xmx2g", "Hoard", "list"}}, "add 5000000");
  LeakRow({"Web", {"-Xmx2g", "Web", "10000000"}}, "");
}

void Huge() { LeakRow({"Shop", {"-Xmx12g", "Shop", "100000000"}}, ""); }

void Cores() {
  fmt::print("| Shop, 10 million objects | One core | Two cores | Ratio |\n|---|--:|--:|--:|\n");
  for (const std::string request :
       {"count,class=Shop$Order", "referrers,class=Shop$Order", "histogram", "suspects"}) {
    const auto time = [&](const char* cores) {
      JavaProcess jvm({{}, {"-Xmx2g", "Shop", "10000000"}, {"taskset", "-c", cores}});
      return Time(jvm, 3, [&] { FullReport(jvm, request); }).elapsed_ms;
    };
    const double one = time("0");
    const double two = time("0,1");
    fmt::print("| `{}` | {} | {} | {:.2f} |\n", request.substr(0, request.find(',')), Readable(one),
               Readable(two), two / one);
  }
}

void PodRow(test::FullPod pod) {
  using Asking = test::FullPod::Asking;
  fmt::print("| {} MiB | {}% | {} | {} |", pod.mib, pod.heap_percent, pod.collector, pod.shape);
  for (const Asking asking : {Asking::kOutOfMemory, Asking::kThreshold, Asking::kAttach}) {
    pod.asking = asking;
    const test::Cgroup memory("memory");
    if (!memory.exists())
      throw std::runtime_error("pods need a cgroup v1 memory controller, and the right to make a group");
    const Json report = pod.Run(memory);
    const bool named =
        !report.is_null() && report.value("suspects", Json()).dump().find("Hoard.LEAK") != std::string::npos;
    fmt::print(" {} |", report.is_null() ? "no report"
                                         : fmt::format("{}, {}", named ? "named" : "not named",
                                                       Readable(report.value("pause_ms", 0.0))));
  }
  fmt::print("\n");
}

/// Every so many rows of the matrix. All of them take over an hour.
template <unsigned kStride>
void Pods() {
  fmt::print(
      "| Pod | Heap | Collector | Shape | Out of memory | Threshold | Attach "
      "|\n|--:|--:|---|---|---|---|---|\n");
  unsigned row = 0;
  for (const unsigned mib : {512U, 1024U}) {
    for (const unsigned percent : {75U, 80U, 90U}) {
      for (const char* collector : {"G1", "Serial"}) {
        for (const char* shape : {"hashmap", "linkedmap", "list", "queue", "parents"}) {
          if (row++ % kStride == 0) PodRow({mib, percent, collector, shape, {}});
        }
      }
    }
  }
}

void Hooks() {
  fmt::print(
      "| Hook, in its cooldown | Time of 2 million calls of a small method | Against no agent "
      "|\n|---|--:|--:|\n");
  double plain = 0;
  for (const auto& [name, method] : {std::pair("no agent", ""),
                                     {"on another method", "Batch.run"},
                                     {"on the small method", "Batch.step"}}) {
    const Words agent{test::AgentPath(fmt::format("enter={0},return={0},file=hooks.txt", method))};
    JavaProcess jvm({{}, (*method == 0 ? Words{} : agent) + Words{"Batch"}});
    std::vector<double> times;
    times.reserve(kRuns);
    jvm.Converse("time");
    for (int run = 0; run < kRuns; ++run) times.push_back(std::stod(jvm.Converse("time")));
    if (*method == 0) plain = Median(times);
    fmt::print("| {} | {} | {:.2f} |\n", name, Readable(Median(times)), Median(times) / plain);
  }
}

void Main(std::set<std::string> sections) {
  const std::set<std::string> all{"heaps", "visualvm",   "busy",   "stacks",  "idle",      "zgc",
                                  "leaks", "huge",       "cores",  "pods",    "some-pods", "hooks",
                                  "dumps", "huge-dumps", "waste",  "track",   "tomcat",    "loaded-pod",
                                  "times", "forks",      "native", "classes", "no-growth"};
  if (sections.empty())
    std::ranges::copy_if(all, std::inserter(sections, sections.end()),
                         [](const std::string& name) { return name != "pods"; });
  if (!std::includes(all.begin(), all.end(), sections.begin(), sections.end())) {
    throw std::invalid_argument(fmt::format("the sections are {}", fmt::join(all, ", ")));
  }
  const Json jvm = FullReport(JavaProcess({{}, {"Leak"}}))["jvm"];
  fmt::print("JDK {}, G1, {} processors\n\n", jvm["version"].get<std::string>(),
             std::thread::hardware_concurrency());
  if (sections.contains("heaps") || sections.contains("visualvm")) Heaps(sections.contains("visualvm"));
  for (const auto& [name, run] : {std::pair("busy", &BusyJvms),
                                  {"stacks", &Stacks},
                                  {"idle", &IdleAgent},
                                  {"zgc", &Zgc},
                                  {"leaks", &Leaks},
                                  {"huge", &Huge},
                                  {"cores", &Cores},
                                  {"pods", &Pods<1>},
                                  {"some-pods", &Pods<6>},
                                  {"hooks", &Hooks},
                                  {"dumps", &Dumps},
                                  {"huge-dumps", &HugeDumps},
                                  {"waste", &Waste},
                                  {"track", &Tracking},
                                  {"tomcat", &Tomcat},
                                  {"loaded-pod", &LoadedPod},
                                  {"times", &Times},
                                  {"classes", &Classes},
                                  {"no-growth", &NoGrowth},
                                  {"forks", &Forks},
                                  {"native", &Native}}) {
    if (!sections.contains(name)) continue;
    fmt::print("\n");
    run();
  }
}

}  // namespace
}  // namespace heapcensus::bench

int main(int argc, char** argv) try {
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  heapcensus::bench::Main({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
