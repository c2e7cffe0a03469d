// Measures heapcensus beside the JDK's own tools and VisualVM, and prints Markdown.
// Usage: benchmark [SECTION...]

#include <fmt/format.h>

#include <set>
#include <sstream>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "bench/measure.h"
#include "system/proc_file.h"

namespace heapcensus::bench {
namespace {

using test::JavaProcess;
using test::Json;
using test::Words;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used.

constexpr int kRuns = 5;
constexpr auto kVisualVmJar = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar";

std::string Readable(double millis) { return ReadableTime(Millis(millis)); }
std::string Size(double bytes) { return ReadableBytes(static_cast<std::uint64_t>(std::max(bytes, 0.0))); }

Json FullReport(const JavaProcess& jvm, const std::string& request = "") {
  Json report = jvm.Ask(request);
  if (report["complete"] != true)
    throw std::runtime_error("a report was cut down: " + report["warnings"].dump());
  return report;
}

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

Figures Compare(const Workload& workload, bool with_visualvm) {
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
  return figures;
}

void Heaps(bool with_visualvm) {
  fmt::print("| Heap | Tool | Pause | Time to the answer | Memory |\n|---|---|--:|--:|---|\n");
  const Figures small = Compare({"Shop", {"-Xmx200m", "Shop", "1000000"}, "Shop$Order"}, with_visualvm);
  const Figures shop = Compare({"Shop", {"-Xmx2g", "Shop", "10000000"}, "Shop$Order"}, with_visualvm);
  const Figures large = Compare({"Shop", {"-Xmx12g", "Shop", "100000000"}}, with_visualvm);
  Compare({"H2", {"-Xmx2g", "H2Rows", "1000000"}, "org.h2.result.DefaultRow"}, with_visualvm);
  Compare({"Web, all shared", {"-Xmx2g", "Web", "10000000"}}, with_visualvm);

  fmt::print("\n| Shop at 10 million objects | Target | Measured | |\n|---|--:|--:|---|\n");
  const auto target = [](std::string_view what, double most, double measured) {
    fmt::print("| {} | {} | {:.3g} | {} |\n", what, most, measured, measured <= most ? "met" : "missed");
  };
  target("Pause / `GC.class_histogram`'s", 0.05, shop.census.pause_ms / shop.histogram.pause_ms);
  target("Time / `GC.heap_dump`'s", 1, shop.census.elapsed_ms / shop.dump.elapsed_ms);
  target("The same, as aimed for", 0.5, shop.census.elapsed_ms / shop.dump.elapsed_ms);
  target("Bytes an object", 16, shop.memory_bytes / shop.objects);
  target("The same, as aimed for", 4, shop.memory_bytes / shop.objects);
  target("Time / that at 1 million", 12, shop.census.elapsed_ms / small.census.elapsed_ms);
  target("Memory / that at 1 million", 12, shop.memory_bytes / small.memory_bytes);
  target("Time at 100 million / this", 12, large.census.elapsed_ms / shop.census.elapsed_ms);
  target("Memory at 100 million / this", 12, large.memory_bytes / shop.memory_bytes);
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

void Leaks() {
  fmt::print("| Heap | Request | Pause | Time | Time / histogram's | Memory |\n|---|---|--:|--:|--:|---|\n");
  const std::vector<std::pair<Workload, Words>> cases{
      {{"Shop", {"Shop", "10000000"}}, {"suspects", "paths,class=Shop$Item", "loaders"}},
      {{"H2", {"H2Rows", "1000000"}}, {"suspects"}},
      {{"One list", {"Web", "10000000", "list"}}, {"suspects"}},
      {{"Web, all shared", {"Web", "2000000"}}, {"suspects"}}};
  for (const auto& [workload, requests] : cases) {
    JavaProcess jvm({{}, Words{"-Xmx2g"} + workload.arguments});
    const Json totals = FullReport(jvm)["totals"];
    const double plain = Time(jvm, 3, [&] { FullReport(jvm); }).elapsed_ms;
    for (const std::string& request : requests) {
      const Timing timing = Time(jvm, 3, [&] { FullReport(jvm, request); });
      const double memory = PeakGrowthBytes(jvm, [&] { FullReport(jvm, request); });
      fmt::print("| {}, {} objects in {} | `{}` | {} | {} | {:.1f} | {}, {:.1f} B an object |\n",
                 workload.name, Grouped(totals["count"]), Size(totals["bytes"]), request,
                 Readable(timing.pause_ms), Readable(timing.elapsed_ms), timing.elapsed_ms / plain,
                 Size(memory), memory / totals["count"].get<double>());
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

void Zgc() {
  fmt::print(
      "| ZGC, Shop at 3 million objects | `auto`, by address | `engine=jvmti`, by tag | Ratio "
      "|\n|---|--:|--:|--:|\n");
  for (const int jdk : {11, 17, 21, 25}) {
    const test::JvmConfig config{jdk, "Z"};
    if (!config.Home()) continue;
    JavaProcess jvm({config, {"-Xmx2g", "Shop", "3000000"}});
    const double by_address = Time(jvm, 3, [&] { FullReport(jvm, "maxpause=none"); }).pause_ms;
    const double by_tag = Time(jvm, 3, [&] { FullReport(jvm, "engine=jvmti"); }).pause_ms;
    fmt::print("| JDK {} | {} | {} | {:.2f} |\n", jdk, Readable(by_address), Readable(by_tag),
               by_address / by_tag);
  }
}

void Main(std::set<std::string> sections) {
  const std::set<std::string> all{"heaps", "visualvm", "busy", "stacks", "idle", "zgc", "leaks", "hooks"};
  if (sections.empty()) sections = all;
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
                                  {"hooks", &Hooks}}) {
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
