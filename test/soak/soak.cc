// Takes reports from busy JVMs across the matrix, and checks that they come to no harm.
// Usage: soak REPORTS [JVMS]

#include <fmt/format.h>

#include <csignal>

#include "system/proc_file.h"
#include "test/support/java_process.h"

namespace heapcensus::test {
namespace {

// Above what the JVM's own compilers and class loading add. A long run on few JVMs shows smaller leaks.
constexpr std::int64_t kResidentGrowthLimit = 24 << 20;

void Require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

struct Footprint {
  std::int64_t resident_bytes;
  std::int64_t descriptors;
  std::int64_t kept_from_fork;
};

Footprint Measure(const JavaProcess& jvm) {
  const Path proc = "/proc/" + std::to_string(jvm.pid());
  const std::filesystem::directory_iterator descriptors(proc / "fd");
  const auto lasting = std::count_if(begin(descriptors), end(descriptors), [](const auto& entry) {
    std::error_code closed_since;
    const std::string target = std::filesystem::read_symlink(entry, closed_since);
    return target.starts_with("pipe:") || target.find("report-") != std::string::npos;
  });
  return {static_cast<std::int64_t>(SumOfKey(ReadFile(proc / "status"), "RssAnon").value()), lasting,
          static_cast<std::int64_t>(Occurrences(ReadFile(proc / "smaps"), " dc "))};
}

std::string RequestOf(int number) {
  return std::string("top=0,class=Marker,maxpause=none") + (number % 4 == 1 ? ",suspects" : "");
}

void RequireMarkers(const JavaProcess& jvm, const Json& report, bool snapshot) {
  Require(report["complete"] == true && (report["engine"] == "snapshot") == snapshot,
          report["warnings"].dump() + '\n' + jvm.Err());
  const Json markers = Row(report, "Busy$Marker");
  Require(markers["count"] == 1000, "wrong marker count: " + markers.dump());
  Require(markers["retained_bytes"] > markers["bytes"].get<int>() + 1000 * 64,
          "wrong size: " + markers.dump());
  Require(jvm.Children().empty(), "a helper was left behind");
}

void RequireTokens(const Json& report) {
  const Json tokens = Row(report, "DeepWork$Token");
  Require(tokens["count"] == 200, "tokens on stacks were missed: " + tokens.dump() + report["notes"].dump());
  const Json batons = Row(report, "Relay$Baton");
  Require(batons["count"] == 24, "objects in flight were missed: " + batons.dump() + report["notes"].dump());
}

void TakeReport(const JavaProcess& jvm, const JvmConfig& config, int number) {
  const bool in_place = config.collector == "Z" && config.CanSnapshot() && number % 4 == 2 &&
                        !config.Has("-XX:+UseCompactObjectHeaders");
  const Json report = jvm.Ask(RequestOf(number) + (in_place ? ",maxmemory=32m" : ""));
  RequireMarkers(jvm, report, config.CanSnapshot());
  if (!config.CanSnapshot()) return;
  RequireTokens(report);
  if (number % 3 == 0) RequireTokens(jvm.Ask("count,class=DeepWork$Token,class=Relay$Baton,maxpause=none"));
  if (number % 5 == 2)
    Require(Row(jvm.Ask("shallow,top=0"), "Busy$Marker")["count"] >= 1000,
            "the shallow histogram misses markers");
}

/// False if the JVM was too full or too busy for the jvmti engine at that moment.
bool TakeWalk(const JavaProcess& jvm, int number) {
  constexpr int kOverBudget = 4;
  const std::string path = jvm.folder() / "report-walk";
  std::filesystem::remove(path);
  const int code = jvm.Load(RequestOf(number) + ",engine=jvmti,format=json,file=" + path);
  if (code == kOverBudget) return false;
  Require(code == 0, jvm.Err());
  const Json report = Json::parse(ReadFile(path));
  if (report["warnings"].dump().find("a JVMTI walk") != std::string::npos) return false;
  RequireMarkers(jvm, report, false);
  return true;
}

void ExitDuringAReport(JavaProcess& jvm, int round) {
  Require(jvm.Load(round % 3 == 0 ? "signal=USR1,file=last,engine=jvmti" : "signal=USR1,file=last") == 0,
          jvm.Err());
  jvm.Signal(SIGUSR1);
  // The exit meets the report at its start, somewhere in a walk, or with its helper running.
  if (round % 3 == 0) jvm.Converse("");
  if (round % 3 == 1) {
    WaitUntil("its helper",
              [&] { return !jvm.Children().empty() || std::filesystem::exists(jvm.folder() / "last"); });
  }
  jvm.Tell("exit");
  WaitUntil("the JVM to exit", [&] { return !jvm.Running(); });
  Require(jvm.Wait() == 0, "the JVM's exit failed: " + jvm.Out() + jvm.Err());
}

void Soak(const JvmConfig& config, int reports, int round) {
  // A fixed, touched heap and few arenas, so that resident memory shows what else grows.
  Words arguments{"-Xms192m",
                  "-Xmx192m",
                  "-XX:+AlwaysPreTouch",
                  "-XX:+ExplicitGCInvokesConcurrent",
                  "-XX:CompileCommand=quiet",
                  "-XX:CompileCommand=dontinline,Relay::far*",
                  "-XX:TieredStopAtLevel=" + std::string(round % 2 == 0 ? "4" : "1"),
                  "Busy",
                  "20000",
                  "paced",
                  "deep",
                  "critical",
                  "collect",
                  "relay"};
  // JDK 11's ZGC unloads no class, so they would pile up.
  if (config.jdk != 11 || config.collector != "Z") arguments.emplace_back("unload");
  if (config.jdk >= 21) arguments.emplace_back("virtual");
  if (config.collector == "Z" && config.CanSnapshot())
    arguments = Words{"-XX:+UnlockDiagnosticVMOptions", "-XX:+ZStressRelocateInPlace",
                      "-XX:ZCollectionInterval=0.01", "-XX:SoftRefLRUPolicyMSPerMB=0"} +
                arguments;
  if (config.jdk != 8)
    arguments.insert(
        arguments.begin(),
        AgentPath(
            std::string("no-oom,signal=none,track=64k") +
            (config.Has("-XX:+UseCompactObjectHeaders") && config.collector == "Z" ? ",privateheap" : "")));
  JavaProcess jvm({config, arguments, {"env", "MALLOC_ARENA_MAX=2"}});
  constexpr int kWarmUp = 3;
  Footprint before{};
  const int walks = reports / 10 + 1;
  for (int number = 0; number < reports - walks; ++number) {
    if (number == kWarmUp) before = Measure(jvm);
    TakeReport(jvm, config, number);
  }
  const std::int64_t growth = Measure(jvm).resident_bytes - before.resident_bytes;
  // Last, because malloc keeps a varying part of what the JVM takes to search the frames for a walk.
  TakeWalk(jvm, 0);
  jvm.Converse("stop compressing");
  for (int number = 0; number < walks; ++number)
    WaitUntil("a walk that is not refused", [&] { return TakeWalk(jvm, number); });
  const Footprint after = Measure(jvm);
  fmt::print("{:<72} {} reports, resident memory {:+} KiB\n", config.Name(), reports, growth / 1024);
  Require(growth < kResidentGrowthLimit, "the JVM's native memory grew");
  Require(after.descriptors == before.descriptors, "descriptors were left open");
  Require(after.kept_from_fork == before.kept_from_fork, "part of the heap is still kept from forks");
  ExitDuringAReport(jvm, round);
}

int Main(int reports, std::size_t most_jvms, const std::string& name_part) {
  std::vector<JvmConfig> installed = WholeMatrix();
  std::erase_if(installed,
                [&](const JvmConfig& config) { return config.Name().find(name_part) == std::string::npos; });
  Require(!installed.empty(), "no JVM has that in its name");
  const std::size_t skipped =
      std::erase_if(installed, [](const JvmConfig& config) { return !config.Home(); });
  const std::size_t jvms = std::min(most_jvms, installed.size());
  const int each = std::max((reports + static_cast<int>(jvms) - 1) / static_cast<int>(jvms), 5);
  int failed = 0;
  for (std::size_t i = 0; i < jvms; ++i) {
    const JvmConfig& config = installed[i * installed.size() / jvms];
    try {
      Soak(config, each, static_cast<int>(i));
    } catch (const std::exception& error) {
      fmt::print("{} FAILED: {}\n", config.Name(), error.what());
      ++failed;
    }
    static_cast<void>(std::fflush(stdout));
  }
  fmt::print("soak: {} passed, {} failed, {} skipped\n", static_cast<int>(jvms) - failed, failed, skipped);
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace heapcensus::test

int main(int argc, char** argv) try {
  const auto number = [&](int index) {
    return index < argc ? heapcensus::LeadingNumber(argv[index]).value_or(0) : 1000;
  };
  if (argc > 4 || number(1) == 0 || number(2) == 0)
    throw std::invalid_argument("usage: soak [REPORTS [JVMS [PART OF THEIR NAME]]]");
  return heapcensus::test::Main(static_cast<int>(number(1)), number(2), argc > 3 ? argv[3] : "");
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
