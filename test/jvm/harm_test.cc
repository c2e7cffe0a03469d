// Budgets, and helpers that fail.

#include <sys/mman.h>

#include <csignal>
#include <sstream>

#include "system/proc_file.h"
#include "test/jvm/matchers.h"
#include "test/support/cgroup.h"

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
    // `spinning` is how the faulty agent tells of its fault.
    EXPECT_THAT(file.path().filename().string(), testing::MatchesRegex("stdout|stderr|report-.*|spinning"));
  }
}

TEST(FalseAddresses, MakeTheWalkStartAgainWithTags) {
  for (const char* fault : {"none", "moved"}) {
    const JavaProcess jvm({{}, {"Leak"}});
    const Json row = Row(jvm.Ask("top=0"), "Leak$Session");
    jvm.Attach({"load", Built("test/libfalse_addresses.so"), "true", fault});
    EXPECT_THAT(jvm.Out(), HasSubstr("misled\n"));
    EXPECT_THAT(jvm.Out(), HasSubstr("\nLeak$Session 20000 " + row["retained_bytes"].dump() + '\n'));
  }
}

void ExpectOnlyCounts(const Json& report, bool shallow, const std::string& why) {
  EXPECT_EQ(report["engine"], "snapshot");
  EXPECT_EQ(report["complete"], false);
  EXPECT_EQ(report["shallow"], shallow);
  EXPECT_THAT(Warnings(report), HasSubstr(why));
  EXPECT_EQ(Row(report, "Leak$Session")["count"], 20000);
  EXPECT_FALSE(Row(report, "Leak$Session").contains("retained_bytes"));
}

/// Starts a report whose helper spins, and returns the helper once it is set up.
pid_t StartSpinningHelper(JavaProcess& jvm) {
  EXPECT_EQ(jvm.Load("signal=USR1"), 0);
  jvm.Signal(SIGUSR1);
  // An earlier helper may have found a lock taken, and have been replaced.
  WaitUntil("the helper to spin", [&] { return fs::exists(jvm.folder() / "spinning"); });
  const pid_t helper = jvm.Children().at(0);
  EXPECT_EQ(ReadFile("/proc/" + std::to_string(helper) + "/comm"), "heapcensus\n");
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

                                         std::pair("wrong-sizes", "not laid out as expected"),
                                         std::pair("wrong-maps", "not laid out as expected"),
                                         std::pair("wrong-heap", "not laid out as expected")),
                         [](const auto& test) {
                           std::string name = test.param.first;
                           std::erase(name, '-');
                           return name;
                         });

TEST(Helper, ThatIsKilledIsFollowedByNoWalkInTheJvm) {
  JavaProcess jvm(WithFault("kill"));
  ExpectOnlyCounts(jvm.Ask(""), true, "killed by signal 9");
  ExpectUnharmed(jvm);
}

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
    ExpectOnlyCounts(jvm.Ask("sort=retained"), false, "crashed with signal 11");
    ExpectUnharmed(jvm);

    std::istringstream lines(jvm.Err());
    std::vector<std::string> visits;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("heapcensus:   #")) visits.push_back(line.substr(line.find('#') + 1));
    }
    // Each of the helper's threads has a ring, and that of the one that crashed ends in an unread object.
    ASSERT_EQ(visits.size() % 32, 0U) << jvm.Err();
    const auto last = std::ranges::find_if(
        visits, [](const std::string& visit) { return visit.ends_with("class=(unread)"); });
    ASSERT_NE(last, visits.end()) << jvm.Err();
    ASSERT_EQ((last - visits.begin()) % 32, 31);
    visits = std::vector(last - 31, last + 1);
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
  ExpectOnlyCounts(late.Ask("timeout=4s"), false, "retained sizes and referrers are missing: the timeout");
  ExpectUnharmed(late);
  JavaProcess early(WithFault("spin-early"));
  ExpectOnlyCounts(early.Ask("timeout=100ms"), true, "raise timeout");
  ExpectUnharmed(early);
}

TEST(Budgets, MemoryIsEstimatedFirstAndThenWatched) {
  JavaProcess jvm(WithFault("balloon"));
  ExpectOnlyCounts(jvm.Ask("maxmemory=2m"), true, "a snapshot needs about");
  EXPECT_EQ(jvm.Load("maxmemory=100k"), 4);
  EXPECT_THAT(Warnings(jvm.Ask("maxmemory=4m,engine=jvmti")), HasSubstr("maxmemory is 4.0 MiB; raise it"));
  ExpectOnlyCounts(jvm.Ask("maxmemory=100m"), false, "maxmemory is 100.0 MiB; raise it");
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
  // Too little for the walk, but enough to count the frames first, even on a busy machine.
  EXPECT_EQ(jvm.Load("engine=jvmti,maxpause=200ms"), 4);
  EXPECT_EQ(jvm.Load("maxpause=0ms"), 4);
  EXPECT_EQ(Occurrences(jvm.Err(), "even a shallow histogram would pause"), 2U);
}

TEST(Budgets, DeepStacksCountOnlyWhereTheJvmSearchesThem) {
  const JavaProcess jvm({{}, {"DeepStacks", "200", "1000"}});
  EXPECT_EQ(jvm.Ask("maxmemory=200m")["complete"], true);
  EXPECT_EQ(jvm.Load("engine=jvmti,maxpause=500ms"), 4);
  EXPECT_THAT(jvm.Err(), HasSubstr("stack frames would pause"));
  EXPECT_EQ(jvm.Load("engine=jvmti,maxmemory=200m"), 4);
  EXPECT_THAT(jvm.Err(), HasSubstr("stack frames needs about 1."));
}

TEST(Engines, AHeapInSharedMemoryIsNeverForked) {
  const TempDir heap;
  const JavaProcess jvm({{}, {"-Xmx128m", "-XX:AllocateHeapAt=" + heap.path().string(), "Leak"}});
  const Json report = jvm.Ask("maxpause=none");
  EXPECT_EQ(report["engine"], "jvmti");
  EXPECT_THAT(Warnings(report), HasSubstr("shared memory"));
  EXPECT_EQ(jvm.Load("engine=snapshot"), 5);
}

TEST(Helper, ThatGrowsIsEndedBeforeTheContainersLimit) {
  const Cgroup group("memory");
  if (!group.exists()) GTEST_SKIP() << "cannot make a cgroup v1 memory group here";
  JavaProcess jvm(WithFault("balloon", group.Enter()));
  group.LeaveFree(300);
  ExpectOnlyCounts(jvm.Ask(""), false, "raise the container's memory limit");
  // With the application stopped, marking still fits.
  group.LeaveFree(24);
  ExpectOnlyCounts(jvm.Ask(""), false, "raise the container's memory limit");
  group.LeaveFree(12);
  ExpectOnlyCounts(jvm.Ask(""), true, "a snapshot needs about");
  EXPECT_EQ(group.Figure("memory.failcnt"), 0U);
  ExpectUnharmed(jvm);
}

TEST(HugePages, AreJoinedAgainAfterAReport) {
  const JavaProcess jvm({{},
                         {"-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages",
                          "Busy", "1000000", "allocate"}});
  const auto huge = [&] {
    return SumOfKey(ReadFile("/proc/" + std::to_string(jvm.pid()) + "/smaps_rollup"), "AnonHugePages")
        .value_or(0);
  };
  const std::uint64_t before = huge();
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, from Linux 6.1.
  if (before < 200 << 20 || madvise(nullptr, 0, kCollapse) != 0)
    GTEST_SKIP() << "this kernel gives or joins no huge pages";
  EXPECT_EQ(jvm.Ask("")["engine"], "snapshot");
  // The kernel's own daemon would take minutes.
  EXPECT_NO_THROW(WaitUntil(
      "the huge pages", [&] { return huge() >= before / 10 * 9; }, 20));
}

}  // namespace
}  // namespace heapcensus::test
