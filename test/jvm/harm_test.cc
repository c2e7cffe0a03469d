// Budgets, and helpers that fail.

#include <csignal>
#include <sstream>

#include "system/proc_file.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;

Launch WithFault(const std::string& fault, const Words& prefix = {}) {
  return {{},
          {"-Xmx256m", "-XX:OnError=touch on-error", "Leak"},
          prefix + Words{"env", "HEAPCENSUS_FAULT=" + fault},
          Built("test/libfaulty_agent.so")};
}

void ExpectUnharmed(JavaProcess& jvm) {
  EXPECT_EQ(jvm.Converse("alive"), "alive");
  EXPECT_THAT(jvm.Children(), testing::IsEmpty());
  EXPECT_THAT(jvm.Attach({"jcmd", "VM.version"}), HasSubstr("JDK"));
  for (const auto& file : fs::directory_iterator(jvm.folder().path())) {
    EXPECT_THAT(file.path().filename().string(), testing::MatchesRegex("stdout|stderr|report-.*"));
  }
}

void ExpectOnlyCounts(const Json& report, const std::string& engine, const std::string& why) {
  EXPECT_EQ(report["engine"], engine);
  EXPECT_EQ(report["complete"], false);
  EXPECT_EQ(report["shallow"], engine == "jvmti");
  EXPECT_THAT(Warnings(report), HasSubstr(why));
  EXPECT_EQ(Row(report, "Leak$Session")["count"], 20000);
  EXPECT_FALSE(Row(report, "Leak$Session").contains("retained_bytes"));
}

/// Starts a report whose helper spins, and returns the helper once it is set up.
pid_t StartSpinningHelper(JavaProcess& jvm) {
  EXPECT_EQ(jvm.Load("signal=USR1"), 0);
  jvm.Signal(SIGUSR1);
  WaitUntil("the helper", [&] { return !jvm.Children().empty(); });
  const pid_t helper = jvm.Children().at(0);
  WaitUntil("its name",
            [&] { return ReadFile("/proc/" + std::to_string(helper) + "/comm") == "heapcensus\n"; });
  return helper;
}

bool HasEnded(pid_t pid) {
  const std::string stat = ReadFile("/proc/" + std::to_string(pid) + "/stat");
  return stat.empty() || stat.find(") Z ") != std::string::npos;
}

class FailedSnapshot : public testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(FailedSnapshot, FallsBackToTheJvmtiEngine) {
  JavaProcess jvm(WithFault(GetParam().first));
  const Json report = jvm.Ask("maxpause=none");
  EXPECT_EQ(report["engine"], "jvmti");
  EXPECT_EQ(report["complete"], true);
  EXPECT_THAT(Warnings(report), HasSubstr(GetParam().second));
  EXPECT_EQ(Row(report, "Leak$Session")["retained_bytes"], 20000 * (24 + 2064 + 24 + 56 + 3 * 56));
  ExpectUnharmed(jvm);
}

INSTANTIATE_TEST_SUITE_P(Faults, FailedSnapshot,
                         testing::Values(std::pair("fork", "fork failed"),
                                         std::pair("hang", "helper process hung"),
                                         std::pair("kill", "killed by signal 9"),
                                         std::pair("wrong-sizes", "not laid out as expected"),
                                         std::pair("wrong-maps", "not laid out as expected"),
                                         std::pair("wrong-heap", "not laid out as expected")),
                         [](const auto& test) {
                           std::string name = test.param.first;
                           std::erase(name, '-');
                           return name;
                         });

TEST(Helper, ThatHangsIsForkedAgain) {
  JavaProcess jvm(WithFault("hang-once"));
  const Json report = jvm.Ask("");
  EXPECT_EQ(std::pair(report["engine"], report["complete"]), std::pair(Json("snapshot"), Json(true)));
  ExpectUnharmed(jvm);
}

TEST(Helper, ThatCrashesPrintsItsRingAndKeepsTheCounts) {
  const std::string jsig = JvmConfig().Home().value() / "lib/libjsig.so";
  for (const std::string& preload : {std::string(), jsig}) {
    JavaProcess jvm(WithFault(
        "crash", {"bash", "-c", R"(ulimit -c hard; exec "$@")", "bash", "env", "LD_PRELOAD=" + preload}));
    ExpectOnlyCounts(jvm.Ask("sort=retained"), "snapshot", "crashed with signal 11");
    ExpectUnharmed(jvm);

    std::istringstream lines(jvm.Err());
    std::vector<std::string> visits;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("heapcensus:   #")) visits.push_back(line.substr(line.find('#') + 1));
    }
    ASSERT_EQ(visits.size(), 32U) << jvm.Err();
    EXPECT_THAT(visits.back(), HasSubstr("class=(unread)"));
    for (std::size_t i = 0; i + 1 < visits.size(); ++i) {
      EXPECT_EQ(std::stoull(visits[i]) + 1, std::stoull(visits[i + 1]));
      EXPECT_THAT(visits[i], testing::MatchesRegex(
                                 R"([0-9]+ address=0x\w+ header=0x\w+ class=(\[\S+ length=[0-9]+|\w\S+))"));
    }
  }
}

TEST(Helper, HoldsNothingOfTheJvmsAndDiesWithIt) {
  JavaProcess jvm(WithFault("spin"));
  const pid_t helper = StartSpinningHelper(jvm);
  const Path proc = "/proc/" + std::to_string(helper);
  EXPECT_EQ(ReadFile(proc / "oom_score_adj"), "1000\n");
  for (const auto& descriptor : fs::directory_iterator(proc / "fd")) {
    std::error_code closed_since;
    EXPECT_THAT(fs::read_symlink(descriptor, closed_since).string(),
                testing::MatchesRegex("pipe:.*|/proc/.*|"));
  }
  jvm.Signal(SIGKILL);
  EXPECT_NO_THROW(WaitUntil("the helper to end", [&] { return HasEnded(helper); }));
}

TEST(Helper, DoesNotHoldUpTheExit) {
  JavaProcess jvm(WithFault("spin"));
  const pid_t helper = StartSpinningHelper(jvm);
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  EXPECT_FALSE(fs::exists("/proc/" + std::to_string(helper)));
}

TEST(Budgets, ATimeoutKeepsWhatWasFound) {
  JavaProcess late(WithFault("spin"));
  ExpectOnlyCounts(late.Ask("timeout=4s"), "snapshot",
                   "retained sizes and referrers are missing: the timeout");
  ExpectUnharmed(late);
  JavaProcess early(WithFault("spin-early"));
  ExpectOnlyCounts(early.Ask("timeout=100ms"), "jvmti", "raise timeout");
  ExpectUnharmed(early);
}

TEST(Budgets, MemoryIsEstimatedFirstAndThenWatched) {
  JavaProcess jvm(WithFault("balloon"));
  ExpectOnlyCounts(jvm.Ask("maxmemory=1m"), "jvmti", "a snapshot needs about");
  ExpectOnlyCounts(jvm.Ask("maxmemory=1m,engine=jvmti"), "jvmti", "maxmemory is 1.0 MiB; raise it");
  ExpectOnlyCounts(jvm.Ask("maxmemory=100m"), "snapshot", "maxmemory is 100.0 MiB; raise it");
  ExpectUnharmed(jvm);
}

TEST(Budgets, RetainedSizesGoFirst) {
  const JavaProcess jvm({{0, "Serial"}, {"-Xmx1g", "Web", "8000000"}});
  jvm.ClassHistogram();
  const Json report = jvm.Ask("maxmemory=36m");
  EXPECT_THAT(Warnings(report),
              HasSubstr("\"retained sizes are missing: finding retained sizes needs about"));
  EXPECT_EQ(report["shallow"], false);
  EXPECT_EQ(RowsNamed(report.at("referrers")["levels"][0], "Web$*").size(), 3U);
}

TEST(Budgets, MaxPauseStepsDownAndThenRefuses) {
  const JavaProcess jvm({{}, {"-Xmx1g", "Shop", "4000000"}});
  const Json report = jvm.Ask("engine=jvmti,maxpause=5s");
  EXPECT_EQ(std::pair(report["shallow"], report["complete"]), std::pair(Json(true), Json(false)));
  EXPECT_THAT(Warnings(report), HasSubstr("maxpause:"));
  EXPECT_EQ(Row(report, "Shop$Order")["count"], 500'000);
  EXPECT_EQ(jvm.Load("engine=jvmti,maxpause=10ms"), 4);
  EXPECT_EQ(jvm.Load("maxpause=0ms"), 4);
  EXPECT_EQ(Occurrences(jvm.Err(), "even a shallow histogram would pause"), 2U);
}

TEST(Budgets, DeepStacksCountTowardsThePause) {
  const JavaProcess jvm({{}, {"DeepStacks", "200", "1000"}});
  EXPECT_EQ(jvm.Load("maxpause=500ms"), 4);
  EXPECT_THAT(jvm.Err(), testing::AllOf(HasSubstr("a snapshot would pause"), Not(HasSubstr("is spent"))));
}

TEST(Engines, AHeapInSharedMemoryIsNeverForked) {
  const TempDir heap;
  const JavaProcess jvm({{}, {"-Xmx128m", "-XX:AllocateHeapAt=" + heap.path().string(), "Leak"}});
  const Json report = jvm.Ask("maxpause=none");
  EXPECT_EQ(report["engine"], "jvmti");
  EXPECT_THAT(Warnings(report), HasSubstr("shared memory"));
  EXPECT_EQ(jvm.Load("engine=snapshot"), 5);
}

/// A cgroup v1 memory group of the test's own, below the one that it runs in.
class TightContainer : public testing::Test {
 protected:
  void SetUp() override {
    const std::string groups = ReadFile("/proc/self/cgroup");
    const std::size_t at = groups.find(":memory:");
    if (at == std::string::npos) GTEST_SKIP() << "this machine has no cgroup v1 memory controller";
    const Path own = "/sys/fs/cgroup/memory" + groups.substr(at + 8, groups.find('\n', at) - at - 8);
    std::error_code error;
    group_ = own / ("heapcensus-test-" + std::to_string(getpid()));
    if (!fs::create_directory(group_, error)) GTEST_SKIP() << "cannot make a cgroup: " << error.message();
  }
  void TearDown() override { rmdir(group_.c_str()); }

  Words Enter() const { return {"bash", "-c", R"(echo $$ > "$0" && exec "$@")", group_ / "cgroup.procs"}; }
  std::uint64_t Figure(const char* file) const { return LeadingNumber(ReadFile(group_ / file)).value(); }
  void LeaveFree(std::uint64_t mib) const {
    WriteFile(group_ / "memory.limit_in_bytes",
              std::to_string(Figure("memory.usage_in_bytes") + (mib << 20)));
  }

  Path group_;
};

TEST_F(TightContainer, NeverReachesItsLimit) {
  JavaProcess jvm(WithFault("balloon", Enter()));
  LeaveFree(300);
  ExpectOnlyCounts(jvm.Ask(""), "snapshot", "raise the container's memory limit");
  LeaveFree(16);
  ExpectOnlyCounts(jvm.Ask(""), "jvmti", "a snapshot needs about");
  EXPECT_EQ(Figure("memory.failcnt"), 0U);
  ExpectUnharmed(jvm);
}

TEST_F(TightContainer, GetsAFullReportWithLittleToSpare) {
  const JavaProcess jvm({{}, {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "Shop", "8000000"}, Enter()});
  jvm.ClassHistogram();
  LeaveFree(64);
  const Json report = jvm.Ask("");
  EXPECT_EQ(Row(report, "Shop$Order").value("retained_bytes", 0), 120'000'000) << Warnings(report);
  EXPECT_EQ(Figure("memory.failcnt"), 0U);
}

}  // namespace
}  // namespace heapcensus::test
