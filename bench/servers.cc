#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/address.h"
#include "bench/features.h"
#include "bench/measure.h"
#include "test/support/cgroup.h"

namespace heapcensus::bench {
namespace {

using test::JavaProcess;
using test::Json;
using test::Words;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used.

struct Traffic {
  double slowest_ms = 0;
  double requests_a_second = 0;
};

/// What 16 clients of a TomcatPod see during `action`, and in the second before and after it.
Traffic UnderLoad(JavaProcess& jvm, const std::function<void()>& action) {
  const test::TempDir folder;
  test::WriteFile(folder / "figures.lua",
                  "function done(all, latency) io.stderr:write(latency.max / 1e3, ' ', all.requests / "
                  "all.duration * 1e6) end");
  test::Process wrk({"wrk", "-t1", "-c16", "-d600s", "--timeout", "60s", "-s", folder / "figures.lua",
                     "http://127.0.0.1:" + jvm.Converse("port") + "/search"});
  std::this_thread::sleep_for(std::chrono::seconds(1));
  action();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  wrk.Signal(SIGINT);
  Traffic traffic;
  if (wrk.Wait() != 0 || !(std::istringstream(wrk.Err()) >> traffic.slowest_ms >> traffic.requests_a_second))
    throw std::runtime_error("wrk failed: " + wrk.Err());
  return traffic;
}

void WarmUp(JavaProcess& jvm) {
  UnderLoad(jvm, [] { std::this_thread::sleep_for(std::chrono::seconds(15)); });
}

test::Launch TomcatWith(const Words& flags, const Words& prefix = {}) {
  return {{}, flags + test::Server("TomcatPod").arguments, prefix};
}

/// Whether the command line gets what it asks for.
bool Answers(const JavaProcess& jvm, const std::string& command) {
  const test::TempDir folder;
  const std::string pid = std::to_string(jvm.pid());
  const bool dumps = command == "dump";
  test::Process cli(Words{test::Built("heapcensus"), command, pid} +
                    (dumps ? Words{"-f", folder / "heap.hprof"} : Words{"-o", "json"}));
  const int status = cli.Wait();
  if (dumps) return status == 0;
  const Json report = Json::parse(cli.Out(), nullptr, false);
  const std::string key = command == "tree" ? "retainers" : command == "memory" ? "process" : command;
  return report.is_object() && (command == "histogram" ? report["shallow"] == false : report.contains(key));
}

}  // namespace

void Tomcat() {
  JavaProcess jvm(TomcatWith({"-Xms2g", "-Xmx2g"}));
  jvm.Converse("fill 40");
  WarmUp(jvm);
  fmt::print(
      "| Meanwhile | The slowest request | Time to the answer | Requests a second |\n|---|--:|--:|--:|\n");
  const auto row = [&](std::string_view name, const std::function<void()>& action) {
    std::array<std::vector<double>, 3> figures;
    for (int run = 0; run < 3; ++run) {
      const Traffic traffic = UnderLoad(jvm, [&] {
        const Clock::time_point start = Clock::now();
        action();
        figures[1].push_back(Since(start).count());
      });
      figures[0].push_back(traffic.slowest_ms);
      figures[2].push_back(traffic.requests_a_second);
    }
    fmt::print("| {} | {} | {} | {:.0f} |\n", name, Readable(Median(figures[0])),
               Readable(Median(figures[1])), Median(figures[2]));
  };
  row("Nothing", [] { std::this_thread::sleep_for(std::chrono::seconds(3)); });
  row("`heapcensus suspects`", [&] { FullReport(jvm, "suspects"); });
  row("`heapcensus memory`", [&] { FullReport(jvm, "memory"); });
  row("`heapcensus memory --shallow`", [&] { jvm.Ask("memory,shallow"); });
  row("`jcmd GC.class_histogram`", [&] { jvm.ClassHistogram(); });
  const test::TempDir folder;
  row("`jcmd GC.heap_dump`", [&] {
    jvm.Attach({"jcmd", "GC.heap_dump -overwrite " + folder / "heap.hprof"});
  });
}

void LoadedPod() {
  constexpr int kTries = 10;
  fmt::print(
      "| Heap full | Free | Request | Answered | Longest stall at a client |\n|--:|--:|---|--:|--:|\n");
  const test::Cgroup memory("memory");
  if (!memory.exists())
    throw std::runtime_error("pods need a cgroup v1 memory controller, and the right to make a group");
  memory.Set("memory.limit_in_bytes", 512 << 20);
  JavaProcess jvm(TomcatWith({"-Xmx384m"}, memory.Enter()));
  WarmUp(jvm);
  for (const int percent : {60, 87}) {
    jvm.Converse(fmt::format("fill {}", percent));
    UnderLoad(jvm, [] {});
    const std::uint64_t free = Minus(512 << 20, memory.Figure("memory.usage_in_bytes"));
    const auto row = [&](const std::string& request, const std::function<bool()>& ask) {
      int answered = 0;
      const Traffic traffic = UnderLoad(jvm, [&] {
        for (int run = 0; run < kTries; ++run) {
          answered += ask() ? 1 : 0;
          std::this_thread::sleep_for(std::chrono::milliseconds(500));
        }
      });
      fmt::print("| {}% | {} | {} | {} of {} | {} |\n", percent, Size(static_cast<double>(free)), request,
                 answered, kTries, Readable(traffic.slowest_ms));
    };
    row("None", [] { return true; });
    for (const std::string command : {"suspects", "memory", "histogram", "objects", "tree", "waste", "dump"})
      row('`' + command + '`', [&] { return Answers(jvm, command); });
    row("`threshold`", [&] {
      const test::TempDir folder;
      jvm.Load("threshold=50%,file=" + folder / "report.json");
      test::WaitUntil("the report", [&] { return test::ReadFile(folder / "report.json").ends_with('\n'); });
      jvm.Load("stop");
      return Json::parse(test::ReadFile(folder / "report.json")).contains("suspects");
    });
  }
  fmt::print("\nThe kernel killed {} processes.\n", memory.Kills());
}

void Times() {
  fmt::print(
      "| Heap | `GC.heap_dump` of JDK 21 | `histogram` | `suspects` | `objects` | Memory for `objects` "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const auto& [name, arguments, filling] :
       {std::tuple("Shop, 10 million objects", Words{"Shop", "10000000"}, ""),
        {"LinkedHashMap, 2 million entries", Words{"Hoard", "linkedmap"}, "add 2000000"},
        {"LinkedBlockingDeque, 5 million entries", Words{"Hoard", "deque"}, "add 5000000"},
        {"Web, 4 million objects", Words{"Web", "4000000"}, ""}}) {
    JavaProcess jvm({{21}, Words{"-Xmx2g"} + arguments});
    if (*filling != 0) jvm.Converse(filling);
    const auto time = [&](const std::string& command) {
      return Time(jvm, 3, [&] { RunCli({command, std::to_string(jvm.pid())}); }).elapsed_ms;
    };
    const Json report = FullReport(jvm, "objects");
    const std::array ours{time("histogram"), time("suspects"), time("objects")};
    const test::TempDir folder;
    std::vector<double> dumps(3);
    for (double& each : dumps) {
      std::filesystem::remove(folder / "heap.hprof");
      each = Time(jvm, 1, [&] { jvm.Attach({"jcmd", "GC.heap_dump " + folder / "heap.hprof"}); }).elapsed_ms;
    }
    const double dump = Median(dumps);
    fmt::print("| {} | {} | {:.2f} | {:.2f} | {:.2f} | 16 MiB + {:.0f}% |\n", name, Readable(dump),
               ours[0] / dump, ours[1] / dump, ours[2] / dump,
               100 * std::max(report["peak_memory_bytes"].get<double>() - 0x1p24, 0.0) /
                   report["totals"]["bytes"].get<double>());
  }
}

void Classes() {
  fmt::print("| 50,000 classes, each in a loader of its own | Time |\n|---|--:|\n");
  JavaProcess jvm({{}, {"-Xmx2g", "Hoard", "classes"}});
  jvm.Converse("add 50000");
  for (const std::string request : {"histogram", "histogram,format=json", "suspects"})
    fmt::print("| `{}` | {} |\n", request,
               Readable(Time(jvm, 3, [&] { jvm.Load(request + ",file=/dev/null"); }).elapsed_ms));
}

void Forks() {
  fmt::print("| 12 GiB of arrays in | Pause | The report names the flag |\n|---|--:|---|\n");
  for (const auto& [name, flag] : {std::pair("small pages", "-XX:-UseTransparentHugePages"),
                                   {"huge pages", "-XX:+UseTransparentHugePages"}}) {
    JavaProcess jvm({{}, {"-Xms13g", "-Xmx13g", flag, "Outside", "ballast"}});
    Json report;
    std::vector<double> pauses(3);
    for (double& each : pauses) each = (report = FullReport(jvm, "depth=0"))["pause_ms"];
    const double pause = Median(pauses);
    fmt::print("| {} | {} | {} |\n", name, Readable(pause),
               report.dump().find("UseTransparentHugePages") != std::string::npos ? "yes" : "no");
  }
}

void Native() {
  fmt::print("| Process | Pause of `memory` | Time | Against `count` | Memory |\n|---|--:|--:|--:|--:|\n");
  for (const auto& [name, launch] :
       {std::pair("Tomcat", test::Server("TomcatShop")),
        {"10 million scattered blocks", test::Launch{{}, {"Outside", "scattered"}}}}) {
    JavaProcess jvm(launch);
    const auto median = [&](const std::string& request, const char* key) {
      std::vector<double> figures(3);
      for (double& figure : figures) figure = FullReport(jvm, request).value(key, 0.0);
      return Median(figures);
    };
    const double count = median("count,class=String", "elapsed_ms");
    for (const std::string request : {"memory,shallow", "memory"}) {
      const Json report = FullReport(jvm, request);
      const double time = median(request, "elapsed_ms");
      fmt::print("| {}, `{}` | {} | {} | {:.1f} | {} |\n", name, request, Readable(report["pause_ms"]),
                 Readable(time), time / count, Size(report.value("peak_memory_bytes", 0.0)));
    }
  }
}

}  // namespace heapcensus::bench
