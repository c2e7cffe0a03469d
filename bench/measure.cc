#include "bench/measure.h"

#include <algorithm>
#include <future>

#include "base/clock.h"
#include "base/text.h"
#include "system/proc_file.h"

namespace heapcensus::bench {
namespace {

double ProportionalBytes(pid_t pid) {
  const test::Path proc = "/proc/" + std::to_string(pid);
  return static_cast<double>(SumOfKey(test::ReadFile(proc / "smaps_rollup"), "Pss").value_or(0) +
                             SumOfKey(test::ReadFile(proc / "status"), "VmPTE").value_or(0));
}

/// A page's share moves between the processes as one of them gives it up, so reading them one after the other
/// can count it more than once. Reading the JVM before and after, and taking the smaller, cannot.
double TotalBytes(const test::JavaProcess& jvm) {
  const double before = ProportionalBytes(jvm.pid());
  double children = 0;
  for (const pid_t child : jvm.Children()) children += ProportionalBytes(child);
  return std::min(before, ProportionalBytes(jvm.pid())) + children;
}

}  // namespace

std::string Readable(double millis) { return ReadableTime(Millis(millis)); }
std::string Size(double bytes) { return ReadableBytes(static_cast<std::uint64_t>(std::max(bytes, 0.0))); }

test::Json FullReport(const test::JavaProcess& jvm, const std::string& request) {
  test::Json report = jvm.Ask(request);
  if (report["complete"] != true)
    throw std::runtime_error("a report was cut down: " + report["warnings"].dump());
  return report;
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

Timing Time(test::JavaProcess& jvm, int runs, const std::function<void()>& action) {
  std::vector<double> pauses;
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    jvm.Converse("");
    const Clock::time_point start = Clock::now();
    action();
    times.push_back(Since(start).count());
    pauses.push_back(std::stod(jvm.Converse("")));
  }
  return {Median(pauses), Median(times)};
}

double PeakGrowthBytes(const test::JavaProcess& jvm, const std::function<void()>& action) {
  const double before = TotalBytes(jvm);
  double peak = before;
  auto done = std::async(std::launch::async, action);
  while (done.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready)
    peak = std::max(peak, TotalBytes(jvm));
  done.get();
  return peak - before;
}

double WorkRate(test::JavaProcess& jvm, const std::function<void()>& action) {
  const double before = std::stod(jvm.Converse("work"));
  const Clock::time_point start = Clock::now();
  action();
  const double after = std::stod(jvm.Converse("work"));
  return (after - before) / Since(start).count() * 1000;
}

std::string RunCli(const test::Words& arguments, const test::Words& prefix) {
  using test::operator+;
  test::Process cli(prefix + test::Words{test::Built("heapcensus")} + arguments);
  test::WaitUntil(
      "the command line", [&] { return !cli.Running(); }, 1200);
  if (cli.Wait() != 0) throw std::runtime_error(cli.Err());
  return cli.Out();
}

}  // namespace heapcensus::bench
