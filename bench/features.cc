#include "bench/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "bench/measure.h"
#include "system/proc_file.h"

namespace heapcensus::bench {
namespace {

using test::JavaProcess;
using test::Json;
using test::Words;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used.

/// With tracking against without, in one JVM and in turns, since two JVMs differ by more than that.
void TrackingRow(std::string_view name, const test::Launch& launch, int warm_up_seconds) {
  const auto rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  JavaProcess jvm(launch);
  jvm.Load("track");
  std::this_thread::sleep_for(std::chrono::seconds(warm_up_seconds));
  std::vector<double> ratios;
  for (int turn = 0; turn < 101; ++turn) {
    std::array<double, 2> rates{};
    for (const bool tracks : {turn % 2 == 0, turn % 2 != 0}) {
      jvm.Load(tracks ? "track" : "track=none");
      // The first samples also pay for naming their frames.
      rest();
      rates.at(tracks ? 1 : 0) = WorkRate(jvm, rest);
    }
    ratios.push_back(rates[1] / rates[0]);
  }
  std::ranges::sort(ratios);
  fmt::print("| {} | {:.3f} | {:.3f} to {:.3f} |\n", name, Median(ratios), ratios[ratios.size() / 4],
             ratios[ratios.size() * 3 / 4]);
}

double MeanCollectionMillis(const Words& agent) {
  JavaProcess jvm({{}, agent + Words{"-Xms1g", "-Xmx1g", "-Xmn100m", "Busy", "1000000", "allocate"}});
  std::array<double, 2> millis{};
  std::array<double, 2> count{};
  for (std::size_t i = 0; i < 2; ++i) {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::istringstream(jvm.Converse("gc")) >> millis.at(i) >> count.at(i);
  }
  return (millis[1] - millis[0]) / (count[1] - count[0]);
}

double ZgcWorkRate(const Words& agent) {
  JavaProcess jvm({{25, "Z"}, agent + Words{"-Xmx1g", "Busy", "100000", "allocate"}});
  const auto rest = [] { std::this_thread::sleep_for(std::chrono::seconds(3)); };
  rest();
  return WorkRate(jvm, rest);
}

/// The medians of five runs of each, in turns.
std::pair<double, double> WithAndWithout(const std::string& option, double (*measure)(const Words&)) {
  std::array<std::vector<double>, 2> figures;
  for (std::size_t run = 0; run < 10; ++run)
    figures.at(run % 2).push_back(measure({test::AgentPath(run % 2 == 0 ? option : "")}));
  return {Median(figures[0]), Median(figures[1])};
}

}  // namespace

void Waste() {
  JavaProcess jvm({{}, {"-Xmx2g", "Shop", "10000000"}});
  const auto time = [&](const std::string& request) {
    return Time(jvm, 3, [&] { FullReport(jvm, request); }).elapsed_ms;
  };
  const double suspects = time("suspects");
  fmt::print(
      "On Shop with 10 million objects, `waste` takes {:.2f} of the time of `suspects`, and {:.2f} with "
      "`maxmemory=32m`.\n",
      time("waste") / suspects, time("waste,maxmemory=32m") / suspects);
}

void Tracking() {
  fmt::print(
      "| Load | Throughput with `track`, against without | Middle half of 101 turns |\n|---|--:|--:|\n");
  TrackingRow("Allocating at full speed",
              {{}, {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "Busy", "100000", "allocate"}}, 3);
  test::Launch tomcat = test::Server("TomcatShop");
  tomcat.arguments.emplace_back("browse");
  TrackingRow("Tomcat", tomcat, 30);
  const auto [with, without] = WithAndWithout("track", MeanCollectionMillis);
  fmt::print("\nA collection takes {} with `track`, and {} without.\n", Readable(with), Readable(without));
}

void Zgc() {
  fmt::print(
      "| ZGC, Shop with 10 million objects | Pause | `GC.class_histogram`'s | Ratio | Time | Memory "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const auto& [name, jdk, option, request] :
       {std::tuple("JDK 17, copy", 17, "", ""),
        {"JDK 25, copy", 25, "", ""},
        {"JDK 25, in place", 25, "", "suspects,maxmemory=100m,maxpause=none"},
        {"JDK 25, `privateheap`", 25, "privateheap", ""}}) {
    if (!test::JvmConfig{jdk}.Home()) continue;
    JavaProcess jvm({{jdk, "Z"}, {"-Xmx2g", test::AgentPath(option), "Shop", "10000000"}});
    Json report;
    const Timing ours = Time(jvm, 5, [&, request = request] { report = jvm.Ask(request); });
    const double theirs = Time(jvm, 3, [&] { jvm.ClassHistogram(); }).pause_ms;
    fmt::print("| {} | {} | {} | {:.3f} | {} | {} |\n", name, Readable(ours.pause_ms), Readable(theirs),
               ours.pause_ms / theirs, Readable(ours.elapsed_ms), Size(report["peak_memory_bytes"]));
  }
  if (!test::JvmConfig{25}.Home()) return;
  const auto [with, without] = WithAndWithout("privateheap", ZgcWorkRate);
  fmt::print("\nAllocating at full speed, throughput with `privateheap` is {:.2f} of that without.\n",
             with / without);
}

void NoGrowth() {
  constexpr int kRuns = 40;
  fmt::print("| JDK | New JVMs in which `assertNoGrowth` passed |\n|--:|--:|\n");
  for (const int jdk : {8, 11, 17, 21, 25}) {
    int passed = 0;
    for (int run = 0; run < kRuns; ++run)
      passed += test::JavaProcess({{jdk}, {"ApiUser"}}).Converse("caches") == "levels off" ? 1 : 0;
    fmt::print("| {} | {} of {} |\n", jdk, passed, kRuns);
  }
}

}  // namespace heapcensus::bench
