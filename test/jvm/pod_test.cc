// JVMs in containers that are nearly out of memory, or short of processor time.

#include <fmt/format.h>

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "system/proc_file.h"
#include "test/jvm/matchers.h"
#include "test/support/cgroup.h"
#include "test/support/full_pod.h"

namespace heapcensus::test {
namespace {

class Pod : public OnEachJvm {
 protected:
  void SetUp() override {
    OnEachJvm::SetUp();
    if (!group_.exists()) GTEST_SKIP() << "cannot make a cgroup v1 memory group here";
  }

  /// Asks with that much free, and expects an answer or code 4, and no harm up to the next full collection.
  void ExpectToSurvive(JavaProcess& jvm, const std::string& request, std::uint64_t free_mib) {
    SCOPED_TRACE(fmt::format("{} with {} MiB free", request, free_mib));
    group_.LeaveFree(free_mib);
    const int code = jvm.Load(request + ",file=/dev/null");
    ASSERT_THAT(code, testing::AnyOf(0, 4)) << jvm.Err();
    jvm.Attach({"jcmd", "GC.run"});
    ASSERT_EQ(group_.Kills(), 0U);
    ASSERT_TRUE(jvm.Running());
  }

  Cgroup group_{"memory"};
};

TEST_P(Pod, NoRequestIsTheLastStraw) {
  JavaProcess jvm(
      {GetParam(),
       {"-Xms160m", "-Xmx160m", "-XX:+AlwaysPreTouch", "-Xbatch", "Busy", "250000", "paced", "deep"},
       group_.Enter()});
  jvm.Attach({"jcmd", "GC.run"});  // The collector's own tables are part of a JVM that survives without us.
  const Words requests{"histogram",
                       "histogram,top=0,format=html",
                       "shallow",
                       "shallow,engine=jvmti",
                       "engine=jvmti",
                       "suspects",
                       "memory",
                       "memory,shallow",
                       "loaders",
                       "paths,class=Session",
                       "referrers,class=Session",
                       "stats,class=Marker",
                       "count,class=Marker",
                       "threads",
                       "threads,format=json",
                       "gc",
                       "suspects,maxmemory=10g"};
  std::mt19937 random(static_cast<unsigned>(GetParam().jdk));
  for (const std::string& request : requests) {
    for (const std::uint64_t free_mib : {8 + random() % 4, 12 + random() % 40, 52 + random() % 100}) {
      // A walk that fits takes many seconds, and other tests make one.
      if (request == "engine=jvmti" && free_mib >= 52) continue;
      ASSERT_NO_FATAL_FAILURE(ExpectToSurvive(jvm, request, free_mib));
    }
  }
  // Arming it anew sets it off at once, and it makes two reports.
  for (const std::uint64_t free_mib : {9U, 20U, 45U}) {
    const std::string file = fmt::format("container-{}.json", free_mib);
    ASSERT_NO_FATAL_FAILURE(ExpectToSurvive(jvm, "status", free_mib));
    ASSERT_EQ(jvm.Load("container=50%,file=" + file), 0);
    EXPECT_TRUE(AwaitReports(jvm.folder() / file, 2)[0].contains("process"));
    ASSERT_NO_FATAL_FAILURE(ExpectToSurvive(jvm, "stop", free_mib));
  }
}

TEST_P(Pod, AServerThatRunsOutOfHeapReportsAndExits) {
  group_.Set("memory.limit_in_bytes", 512 << 20);
  JavaProcess jvm({GetParam(),
                   {"-Xmx320m", "-XX:+ExitOnOutOfMemoryError", AgentPath("file=r.json"), "Brink", "server"},
                   group_.Enter()});
  jvm.Tell("go");
  EXPECT_EQ(jvm.Wait(), 3) << jvm.Err();
  EXPECT_EQ(group_.Kills(), 0U);
  const Json report = ReportsIn(ReadFile(jvm.folder() / "r.json")).at(0);
  EXPECT_GT(report["threads"].size(), 200U);
  if (!GetParam().CanSnapshot()) return;
  EXPECT_EQ(report["classes"][0]["name"], "byte[]") << Warnings(report);
}

INSTANTIATE_TEST_SUITE_P(Jdks, Pod, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

class FullPods : public testing::TestWithParam<FullPod> {};

TEST_P(FullPods, NameTheGuiltyField) {
  const Cgroup memory("memory");
  if (!memory.exists()) GTEST_SKIP() << "cannot make a cgroup v1 memory group here";
  const Json report = GetParam().Run(memory);
  ASSERT_TRUE(report.contains("suspects")) << report.value("warnings", Json());
  EXPECT_THAT(report["suspects"].at(0)["summary"], HasSubstr("Hoard.LEAK"));
}

// The benchmark has every cell.
INSTANTIATE_TEST_SUITE_P(Cells, FullPods,
                         testing::Values(FullPod{512, 75, "G1", "linkedmap", FullPod::Asking::kOutOfMemory},
                                         FullPod{512, 80, "Serial", "list", FullPod::Asking::kOutOfMemory},
                                         FullPod{512, 75, "Z", "hashmap", FullPod::Asking::kOutOfMemory},
                                         FullPod{512, 75, "G1", "hashmap", FullPod::Asking::kAttach}),
                         testing::PrintToStringParamName());

class OnePod : public Pod {};

TEST_P(OnePod, ManyClassesOrThreadsGetASmallerAnswer) {
  JavaProcess classes(
      {GetParam(), {"-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "Brink", "classes"}, group_.Enter()});
  classes.Attach({"jcmd", "GC.run"});
  for (const std::uint64_t free_mib : {12U, 40U, 100U}) {
    for (const char* request : {"shallow", "shallow,engine=jvmti", "top=0,format=html", "loaders"}) {
      ASSERT_NO_FATAL_FAILURE(ExpectToSurvive(classes, request, free_mib));
    }
  }
  group_.LeaveFree(1000);
  const JavaProcess threads({GetParam(), {"DeepStacks", "1000", "120"}, group_.Enter()});
  group_.LeaveFree(24);
  const Json dump = threads.Ask("threads");
  EXPECT_GT(dump["threads"].size(), 1000U);
  EXPECT_THAT(Warnings(dump), HasSubstr("of each thread can be listed"));
  EXPECT_EQ(group_.Kills(), 0U);
}

TEST_P(OnePod, AnswersStayWithinTheirEstimates) {
  for (const auto& [fixture, request] : {std::pair(Words{"DeepStacks", "500", "120"}, "threads"),
                                         std::pair(Words{"Brink", "classes"}, "top=0,depth=0")}) {
    for (const char* format : {"json", "html", "text"}) {
      if (std::string_view(request) == "threads" && std::string_view(format) == "html") continue;
      const JavaProcess jvm(
          {GetParam(), Words{"-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-Xint"} + fixture});
      ASSERT_EQ(jvm.Load("status,file=/dev/null"), 0);
      const Path proc = "/proc/" + std::to_string(jvm.pid());
      WriteFile(proc / "clear_refs", "5");  // Resets the peak.
      const auto peak = [&] { return SumOfKey(ReadFile(proc / "status"), "VmHWM").value(); };
      const std::uint64_t before = peak();
      ASSERT_EQ(jvm.Load(fmt::format("{},format={},file=/dev/null", request, format)), 0);
      const std::uint64_t growth = peak() - before;
      EXPECT_LE(growth, jvm.Ask(request)["peak_memory_bytes"].get<std::uint64_t>())
          << request << ' ' << format;
    }
  }
}

TEST_P(OnePod, GetsAFullReportWithLittleToSpare) {
  const JavaProcess jvm(
      {GetParam(), {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "Shop", "8000000"}, group_.Enter()});
  jvm.ClassHistogram();
  group_.LeaveFree(64);
  const Json report = jvm.Ask("");
  EXPECT_EQ(Row(report, "Shop$Order").value("retained_bytes", 0), 120'000'000) << Warnings(report);
  EXPECT_EQ(group_.Figure("memory.failcnt"), 0U);
}

TEST_P(OnePod, TheHelperLeavesHalfOfACpuQuota) {
  const Cgroup cpu("cpu");
  if (!cpu.exists()) GTEST_SKIP() << "cannot make a cgroup v1 cpu group here";
  const JavaProcess jvm({GetParam(), {"-Xmx512m", "Shop", "4000000"}, cpu.Enter()});
  jvm.ClassHistogram();
  cpu.Set("cpu.cfs_quota_us", cpu.Figure("cpu.cfs_period_us") / 2);
  const Json report = jvm.Ask("");
  // The JVM's only child was the helper. A busy machine can only lower its share.
  const std::string stat = ReadFile("/proc/" + std::to_string(jvm.pid()) + "/stat");
  const std::vector<std::string_view> fields = Split(stat, ' ');
  const auto ticks =
      static_cast<double>(LeadingNumber(fields.at(15)).value() + LeadingNumber(fields.at(16)).value());
  EXPECT_EQ(report["complete"], true);
  EXPECT_GT(ticks, 0);
  EXPECT_LT(ticks * 1000 / static_cast<double>(sysconf(_SC_CLK_TCK)),
            0.25 * report["elapsed_ms"].get<double>());
}

INSTANTIATE_TEST_SUITE_P(Jdks, OnePod, testing::Values(JvmConfig{17}), testing::PrintToStringParamName());

}  // namespace

}  // namespace heapcensus::test
