#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/clock.h"
#include "bench/features.h"
#include "bench/measure.h"
#include "test/support/cgroup.h"

namespace heapcensus::bench {
namespace {

using test::JavaProcess;
using test::Json;
using test::Words;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used.

double MedianMillis(int runs, const std::function<void()>& prepare, const std::function<void()>& action) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    prepare();
    const Clock::time_point start = Clock::now();
    action();
    times.push_back(Since(start).count());
  }
  return Median(times);
}

/// Leaves the JVM's dump at `path`, and returns the time that it took.
double WriteDumps(const std::string& heap, const std::string& objects, int runs, const std::string& path) {
  JavaProcess jvm({{21}, {heap, "Shop", objects}});
  const auto afresh = [&](const std::function<void()>& write) {
    std::vector<double> pauses;
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
      std::filesystem::remove(path);
      const Timing timing = Time(jvm, 1, write);
      pauses.push_back(timing.pause_ms);
      times.push_back(timing.elapsed_ms);
    }
    return Timing{Median(pauses), Median(times)};
  };
  const Timing plain = afresh([&] { RunCli({"dump", "-f", path, std::to_string(jvm.pid())}); });
  const Timing masked = afresh([&] { RunCli({"dump", "--values", "-f", path, std::to_string(jvm.pid())}); });
  const Timing theirs = afresh([&] { jvm.Attach({"jcmd", "GC.heap_dump " + path}); });
  fmt::print("| `GC.heap_dump` of JDK 21, {} | {} | A pause of {} |\n",
             Size(static_cast<double>(std::filesystem::file_size(path))), Readable(theirs.elapsed_ms),
             Readable(theirs.pause_ms));
  for (const auto& [name, ours] : {std::pair("dump", plain), {"dump --values", masked}})
    fmt::print("| `{}` | {} | {:.2f} of the JVM's time, and a pause of {} |\n", name,
               Readable(ours.elapsed_ms), ours.elapsed_ms / theirs.elapsed_ms, Readable(ours.pause_ms));
  return theirs.elapsed_ms;
}

void DropFromPageCache(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  fdatasync(file.get());
  posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
}

void MeasureDumps(const std::string& heap, const std::string& objects, int runs) {
  fmt::print("| Shop, {} objects | Time | Comparison |\n|---|--:|---|\n", objects);
  const test::TempDir folder;
  const std::string path = folder / "heap.hprof";
  const double writing = WriteDumps(heap, objects, runs, path);
  DropFromPageCache(path);
  const Words cache{"env", "XDG_CACHE_HOME=" + folder.path().string()};
  const auto forget = [&] { std::filesystem::remove_all(folder / "heapcensus"); };

  const test::Cgroup memory("memory");
  if (memory.exists()) {
    memory.Set("memory.limit_in_bytes", std::filesystem::file_size(path) / 4);
    const double tight = MedianMillis(1, forget, [&] { RunCli({"suspects", path}, memory.Enter() + cache); });
    DropFromPageCache(path);
    const double roomy = MedianMillis(1, forget, [&] { RunCli({"suspects", path}, cache); });
    fmt::print(
        "| `suspects` from disk, in a cgroup of a quarter of the file | {} | {:.2f} of the time from disk "
        "without a limit |\n",
        Readable(tight), tight / roomy);
  }
  const double first = MedianMillis(runs, forget, [&] { RunCli({"suspects", path}, cache); });
  forget();
  const Json report = Json::parse(RunCli({"suspects", "-o", "json", path}, cache));
  fmt::print("| The first `suspects` | {} | {:.2f} of the JVM's time, in {:.1f} bytes an object |\n",
             Readable(first), first / writing,
             report["peak_memory_bytes"].get<double>() / report["totals"]["count"].get<double>());
  const auto row = [&](std::string_view name, double time) {
    fmt::print("| {} | {} | {:.4f} of the first `suspects` |\n", name, Readable(time), time / first);
  };
  const auto ask = [&](std::string_view name, int times, const Words& arguments) {
    row(name, MedianMillis(
                  times, [] {}, [&] { RunCli(arguments + Words{path}, cache); }));
  };
  ask("The first `objects`, which adds the dominators to the index", 1, {"objects"});
  ask("`objects` again", 3, {"objects"});
  const std::string id = Json::parse(RunCli(
      {"query", "-o", "json", "SELECT product FROM \"Shop$Item\" LIMIT 1", path}, cache))["rows"][0][0];
  ask("`inspect` of an object with many referrers", 3, {"inspect", id});
  ask("The first question with `--values`, which finds the credentials", 1, {"inspect", "--values", id});
  ask("`query`: the orders' items by product", 3,
      {"query", "--values", "SELECT product, count(*) FROM \"Shop$Item\" GROUP BY product"});
  ask("`query`: the orders' lists by size", 3,
      {"query", "--values", "SELECT size, count(*) FROM ArrayList GROUP BY size"});

  test::Process explorer(cache + Words{test::Built("heapcensus"), "explore", path});
  explorer.AwaitOut("/\n");
  const std::string address = explorer.Out().substr(0, explorer.Out().size() - 1) + "object?id=" + id;
  row("That object's page in `explore`",
      MedianMillis(
          3, [] {},
          [&] {
            if (test::Process({"curl", "-sf", "--noproxy", "*", address}).Wait() != 0)
              throw std::runtime_error("the page failed");
          }));
}

}  // namespace

void Dumps() { MeasureDumps("-Xmx2g", "10000000", 3); }
void HugeDumps() { MeasureDumps("-Xmx12g", "100000000", 1); }

}  // namespace heapcensus::bench
