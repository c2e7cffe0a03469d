// Reports that nobody is there to ask for.

#include <sched.h>
#include <sys/stat.h>

#include <csignal>

#include "base/text.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

/// A JVM whose reports go to r.json.
struct Watched : JavaProcess {
  Watched(const JvmConfig& config, const std::string& request, const Words& flags = {})
      : JavaProcess(
            {config, Words{"-Xmx96m", AgentPath("file=r.json," + request)} + flags + Words{"Exhaust"}}) {}

  std::vector<Json> Reports() const { return ReportsIn(ReadFile(folder() / "r.json")); }
  std::vector<Json> Await(std::size_t count) const { return AwaitReports(folder() / "r.json", count); }
  Json Status() const { return Ask("status")["status"]; }

  Words Triggers() const {
    Words triggers;
    for (const Json& report : Reports()) triggers.push_back(report["trigger"]);
    return triggers;
  }

  /// Keeps that many rows, and waits for a signal's report on them.
  void Record(int rows) {
    Converse("keep " + std::to_string(rows));
    const Json before = Status()["recent"];
    Signal(SIGUSR1);
    WaitUntil("the signal's report", [&] { return Status()["recent"] != before; });
  }
};

std::vector<int> RowCounts(const std::vector<Json>& reports) {
  std::vector<int> counts;
  counts.reserve(reports.size());
  for (const Json& report : reports) counts.push_back(Row(report, "Exhaust$Row")["count"]);
  return counts;
}

class Triggers : public OnEachJvm {};

TEST_P(Triggers, AFullHeapIsReportedWhileTheFailingThreadStillHoldsIt) {
  Watched jvm(GetParam(), "");
  jvm.Tell("heap");
  jvm.AwaitOut("caught");
  ASSERT_EQ(jvm.Reports().size(), 1U) << jvm.Err();
  const Json report = jvm.Reports()[0];
  EXPECT_EQ(report["trigger"], "oom");
  EXPECT_EQ(report["complete"], true) << Warnings(report);
  EXPECT_THAT(report["suspects"][0]["summary"],
              HasSubstr("a local variable of Exhaust.readAll in thread \"main\" holds 9"));
  const Json failing = report["threads"][0];
  EXPECT_EQ(failing["failing"], true);
  EXPECT_THAT(failing["frames"].dump(),
              HasSubstr(R"({"file":"Exhaust.java","line":17,"method":"Exhaust.readAll"})"));
}

TEST_P(Triggers, ThreadsThatFailTogetherGiveOneReportAndALackOfThreadsGivesTheDump) {
  Watched jvm(GetParam(), "");
  jvm.Tell("thread");
  jvm.AwaitOut("caught");
  for (const std::size_t times : {1U, 2U}) {
    jvm.Tell("together");
    jvm.AwaitOut("done", times);
  }
  const std::vector<Json> reports = jvm.Reports();
  ASSERT_EQ(reports.size(), 2U);
  EXPECT_EQ(reports[0]["command"], "threads");
  EXPECT_THAT(reports[0]["cause"], HasSubstr("native thread"));
  EXPECT_EQ(reports[0]["threads"][0]["name"], "main");
  EXPECT_FALSE(reports[0].contains("totals"));
  EXPECT_TRUE(reports[1].contains("totals"));
}

TEST_P(Triggers, FullMetaspaceIsReported) {
  Watched jvm(GetParam(), "then=exit,class=Redeployer", {"-XX:MaxMetaspaceSize=16m"});
  jvm.Tell("metaspace");
  EXPECT_EQ(jvm.Wait(), 3);
  const Json report = jvm.Reports().at(0);
  EXPECT_THAT(report["cause"], HasSubstr("Metaspace"));
  EXPECT_GT(Row(report, "Redeployer")["count"], 500) << Warnings(report);
}

TEST_P(Triggers, TheJvmsOwnFlagsStillEndItButAfterTheReport) {
  for (const std::string flag : {"ExitOnOutOfMemoryError", "CrashOnOutOfMemoryError"}) {
    Process java(JavaCommand({GetParam(),
                              {"-Xmx32m", "-XX:+" + flag, AgentPath("format=json"), "Exhaust", "heap"},
                              {"bash", "-c", "ulimit -c 0; exec \"$@\"", "bash"}}));
    const bool crashes = flag.starts_with("Crash");
    EXPECT_EQ(java.Wait(), crashes ? 128 + SIGABRT : 3);
    EXPECT_THAT(java.Err(), HasSubstr("took over -XX:+" + flag));
    ASSERT_EQ(ReportsIn(java.Out()).size(), 1U);
    EXPECT_EQ(ReportsIn(java.Out())[0]["complete"], true);
    EXPECT_THAT(java.Out(), HasSubstr("ing due to java.lang.OutOfMemoryError: "));
    EXPECT_EQ(fs::exists(java.folder() / ("hs_err_pid" + std::to_string(java.pid()) + ".log")), crashes);
  }
}

TEST_P(Triggers, AThresholdIgnoresGarbageAndFiresOnceForEachCrossing) {
  Watched jvm(GetParam(), "threshold=50%,cooldown=0,class=Exhaust$Row,count");
  // Several, since the watcher may be too late for one.
  const auto collect = [&](const std::string& line) {
    jvm.Converse(line);
    for (int i = 0; i < 5; ++i) ASSERT_EQ(jvm.Load("gc"), 0);
  };
  if (GetParam().collector != "Z" && GetParam().collector != "Shenandoah") {
    collect("garbage");
    EXPECT_EQ(jvm.Reports().size(), 0U);
  }
  for (const std::size_t crossing : {1U, 2U}) {
    collect("keep 5500");
    const Json report = jvm.Await(crossing).back();
    EXPECT_THAT(report["cause"], HasSubstr("in use after a collection"));
    EXPECT_THAT(report["suspects"][0]["summary"], HasSubstr("static Exhaust.KEPT"));
    collect("keep 5501");
    collect("keep 0");
    EXPECT_EQ(jvm.Triggers(), Words(crossing, "threshold"));
  }
}

TEST(Threshold, ALateLookDoesNotCountWhatWasAllocatedSinceTheCollection) {
  for (const char* collector : {"G1", "Serial", "Parallel"}) {
    JavaProcess jvm({{0, collector},
                     {"-Xms96m", "-Xmx96m", "-Xmn60m",
                      AgentPath("file=r.json,threshold=20%,count,class=Exhaust$Row"), "Exhaust"},
                     {"taskset", "-c", std::to_string(sched_getcpu())}});
    // The watcher runs only once the application rests.
    WaitUntil("the watcher", [&] {
      return std::ranges::any_of(
          fs::directory_iterator(fmt::format("/proc/{}/task", jvm.pid())), [](const Path& task) {
            const sched_param none{};
            return ReadFile(task / "comm").starts_with("heapcensus-thre") &&
                   sched_setscheduler(std::stoi(task.filename()), SCHED_IDLE, &none) == 0;
          });
    });
    for (int i = 0; i < 8; ++i) jvm.Converse("garbage");
    jvm.Converse("keep 3000");
    WaitUntil("the threshold", [&] { return jvm.Load("gc") == 0 && fs::exists(jvm.folder() / "r.json"); });
    EXPECT_GT(AwaitReports(jvm.folder() / "r.json", 1)[0]["totals"]["bytes"], 19 << 20) << collector;
  }
}

TEST_P(Triggers, AFlightRecorderIsSilentUntilTheExit) {
  Watched jvm(GetParam(), "interval=20ms,exit,cachesize=3,cachereplacement=lru,top=1");
  WaitUntil("five reports", [&] { return jvm.Status()["recent"].size() >= 5; });
  EXPECT_FALSE(fs::exists(jvm.folder() / "r.json"));
  jvm.Signal(SIGTERM);
  EXPECT_EQ(jvm.Wait(), 128 + SIGTERM);
  EXPECT_THAT(jvm.Triggers(), ElementsAre("interval", "interval", "interval", "exit")) << jvm.Err();
  EXPECT_EQ(jvm.Reports().back()["complete"], true);
}

TEST_P(Triggers, AllCanBeArmedByAttachAndStopped) {
  JavaProcess jvm({GetParam(), {"-Xmx96m", "-XX:+ExitOnOutOfMemoryError", "Exhaust", "keep 1000"}});
  ASSERT_EQ(jvm.Load("oom,exit,interval:1h,threshold:5m,file:r.json"), 0) << jvm.Err();
  EXPECT_EQ(jvm.Ask("status")["status"]["armed"].size(), 4U);
  WaitUntil("the threshold", [&] { return jvm.Load("gc") == 0 && fs::exists(jvm.folder() / "r.json"); });
  ASSERT_EQ(jvm.Load("interval:10ms,file:often.json"), 0);
  EXPECT_EQ(AwaitReports(jvm.folder() / "often.json", 2)[1]["trigger"], "interval");
  ASSERT_EQ(jvm.Load("stop"), 0);
  EXPECT_EQ(jvm.Ask("status")["status"]["armed"].size(), 0U);
  jvm.Tell("heap");
  EXPECT_EQ(jvm.Wait(), 3);  // The JVM has its flag back.
  EXPECT_THAT(jvm.Err(), Not(HasSubstr("ending the JVM")));
  EXPECT_EQ(ReportsIn(ReadFile(jvm.folder() / "r.json")).size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Jdks, Triggers, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

TEST(OutOfMemory, ThenEndsTheJvmAfterTheCacheAndTheReport) {
  for (const auto& [then, status] :
       {std::pair("exit", 3), {"kill", 128 + SIGKILL}, {"abort", 128 + SIGABRT}}) {
    JavaProcess jvm({{}, {"-Xmx32m", "Exhaust"}, {"bash", "-c", "ulimit -c 0; exec \"$@\"", "bash"}});
    ASSERT_EQ(jvm.Load(std::string("oom,signal:USR1,cachesize:9,then:") + then), 0);
    jvm.Signal(SIGUSR1);
    WaitUntil("the cache", [&] { return jvm.Ask("status")["status"]["cached_reports"] == 1; });
    jvm.Tell("heap");
    EXPECT_EQ(jvm.Wait(), status);
    const std::string out = jvm.Out();
    EXPECT_EQ(Occurrences(out, kLastLine), 2U);
    EXPECT_LT(out.find("by signal"), out.find("by oom"));
    EXPECT_THAT(out, AllOf(HasSubstr("\"main\" RUNNABLE  <-- the failing thread"), Not(HasSubstr("caught"))));
  }
}

TEST(OutOfMemory, WorksWithNotOneFreeByte) {
  JavaProcess jvm({{0, "Serial"}, {"-Xmx32m", AgentPath("file=r.json"), "FullHeap"}});
  jvm.Tell("");
  jvm.AwaitOut("ready\n", 2);
  EXPECT_THAT(ReportsIn(ReadFile(jvm.folder() / "r.json")).at(0)["suspects"][0]["summary"],
              HasSubstr("static FullHeap.chain"));
}

TEST(OutOfMemory, TheCooldownCanBeLiftedAndTheTriggerTurnedOff) {
  Watched jvm({}, "cooldown=0");
  for (const std::size_t times : {1U, 2U, 3U}) {
    if (times == 3) {
      ASSERT_EQ(jvm.Load("no-oom"), 0);
    }
    jvm.Tell("heap");
    jvm.AwaitOut("caught", times);
  }
  EXPECT_THAT(jvm.Triggers(), ElementsAre("oom", "oom"));
}

TEST(OutOfMemory, AnArrayThatIsTooLongDoesNotSilenceAFullHeap) {
  Watched jvm({}, "");
  jvm.Tell("array\nheap");
  jvm.AwaitOut("caught", 2);
  EXPECT_THAT(jvm.Reports().at(1)["cause"], HasSubstr("Java heap space"));
}

TEST(OutOfMemory, AReportThatEndsTheJvmMayPauseForLong) {
  Watched jvm({0, "Z"}, "then=exit",
              {"-Xmx600m"});  // By default, even a shallow walk of this would be refused.
  jvm.Tell("heap");
  EXPECT_EQ(jvm.Wait(), 3);
  EXPECT_THAT(jvm.Reports().at(0)["suspects"][0]["summary"], HasSubstr("Exhaust.readAll"));
}

TEST(OutOfMemory, TheThreadDumpComesEvenIfNoCensusFits) {
  Watched jvm({}, "maxmemory=1m,then=exit");
  jvm.Tell("heap");
  EXPECT_EQ(jvm.Wait(), 3);
  EXPECT_THAT(Warnings(jvm.Reports().at(0)), HasSubstr("the heap's figures are missing"));
  EXPECT_EQ(jvm.Reports()[0]["threads"][0]["failing"], true);
}

TEST(OutOfMemory, AFailingOutputHoldsNobodyForGood) {
  for (const std::string file : {"/dev/full", "gone/r.txt", "pipe"}) {
    JavaProcess jvm({{}, {"-Xmx32m", "Exhaust"}});
    fs::create_directory(jvm.folder() / "gone");
    ASSERT_EQ(mkfifo((jvm.folder() / "pipe").c_str(), 0600), 0);
    // It holds the pipe open and full, and never reads.
    Process stuck({"bash", "-c", "exec 3<>\"$0\"; head -c 65536 /dev/zero >&3; echo full; read",
                   jvm.folder() / "pipe"});
    stuck.AwaitOut("full");
    ASSERT_EQ(jvm.Load("oom,file:" + file), 0);
    fs::remove(jvm.folder() / "gone");
    jvm.Tell("heap");
    jvm.AwaitOut("caught");
    EXPECT_THAT(jvm.Err(), AllOf(HasSubstr("Suspect 1"), HasSubstr(kLastLine),
                                 HasSubstr("the report is on standard error")));
    EXPECT_EQ(jvm.Ask("status")["status"]["recent"].back()["ok"], false);
  }
}

TEST(OutOfMemory, TheDocumentedPodLeavesTheAnswerInItsLog) {
  const std::string pod = ReadFile(Source("examples/kubernetes/init-container.yaml"));
  const std::size_t start = pod.find("-agentpath:");
  std::string options = pod.substr(start, pod.find('"', start) - start);
  ReplaceAll(options, "/heapcensus/lib/", Built(""));
  Process java(
      JavaCommand({{}, {"-XX:MaxRAM=300m", "Exhaust", "heap"}, {"env", "JAVA_TOOL_OPTIONS=" + options}}));
  EXPECT_EQ(java.Wait(), 3);
  EXPECT_THAT(java.Out(),
              AllOf(HasSubstr("by oom"), HasSubstr("Suspect 1: a local variable of Exhaust.readAll")));
}

TEST(Threshold, ItsCooldownHoldsBackASecondCrossing) {
  Watched jvm({0, "Serial"}, "threshold=20m,interval=1h");
  for (const char* line : {"keep 3000", "keep 0", "keep 3000"}) {
    jvm.Converse(line);
    for (int i = 0; i < 5; ++i) jvm.Converse("gc");
    jvm.Await(1);
  }
  jvm.Ask("depth=0");
  EXPECT_EQ(jvm.Reports().size(), 1U);
}

TEST(Cache, IsShownWrittenAndEmptiedOnRequest) {
  Watched jvm({}, "signal=USR1,cachesize=2,count,class=Exhaust$Row");
  for (const int rows : {1, 2}) jvm.Record(rows);
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(RowCounts(ReportsIn(jvm.AskForText("history,format=json"))), ElementsAre(1, 2));
  EXPECT_EQ(jvm.Reports().size(), 0U);
  jvm.Record(3);
  EXPECT_THAT(RowCounts(jvm.Reports()), ElementsAre(1, 2));
  ASSERT_EQ(jvm.Load("flush"), 0);
  jvm.Record(4);
  ASSERT_EQ(jvm.Load("clear"), 0);
  jvm.Record(5);
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  EXPECT_THAT(RowCounts(jvm.Reports()), ElementsAre(1, 2, 3, 5));
}

TEST(Growth, ShowsSinceTheReportBeforeEvenAcrossARotationAndPastTop) {
  Watched jvm({}, "signal=USR1,top=2");
  jvm.Record(1);
  fs::rename(jvm.folder() / "r.json", jvm.folder() / "r.json.1");
  jvm.Record(2001);
  EXPECT_FALSE(ReportsIn(ReadFile(jvm.folder() / "r.json.1")).at(0).contains("growth"));
  const Json rows = jvm.Reports().at(0)["growth"]["classes"];
  EXPECT_EQ(RowsNamed(rows, "Exhaust$Row").at(0)["growth"],
            Json({{"count", 2000}, {"bytes", 2000 * 16}, {"retained_bytes", 2000 * 10'032}}));
}

TEST(Commands, ThreadsAndGcAnswerAndIdleOptionsAreRefused) {
  const JavaProcess jvm({{}, {"Classics", "local"}});
  EXPECT_THAT(jvm.AskForText("threads"),
              AllOf(HasSubstr("\"importer\" daemon WAITING\n"), HasSubstr("(Native Method)\n"),
                    HasSubstr("    at Classics.importRows(Classics.java:")));
  EXPECT_EQ(jvm.Load("gc"), 0);
  EXPECT_THAT(jvm.Err(), HasSubstr("The heap in use went from"));
  for (const char* request : {"then:exit", "cachesize:5", "threshold:9t"}) EXPECT_EQ(jvm.Load(request), 1);
  EXPECT_EQ(jvm.Load("enter:Classics.main"), 5);
}

TEST(Exit, WaitsForAReportThatIsBeingWritten) {
  JavaProcess jvm({{}, {"Leak"}});
  ASSERT_EQ(mkfifo((jvm.folder() / "pipe").c_str(), 0600), 0);
  // It takes one byte of a report that no pipe has room for, and the rest only when told.
  Process reader(
      {"bash", "-c", "exec 3<>\"$0\"; echo open; head -c 1 <&3; read; head -n 1 <&3", jvm.folder() / "pipe"});
  reader.AwaitOut("open\n");
  ASSERT_EQ(jvm.Load("signal:USR1,top:0,depth:32,class:*,format:json,file:pipe,socket:s"), 0);
  jvm.Signal(SIGUSR1);
  reader.AwaitOut("{");
  jvm.Tell("exit");
  WaitUntil("the shutdown", [&] { return !fs::exists(jvm.folder() / "s"); });
  reader.Tell("");
  EXPECT_EQ(jvm.Wait(), 0);
  reader.Wait();
  EXPECT_EQ(ReportsIn(reader.Out()).size(), 1U);
}

TEST(Exit, AStuckReportNeverHangsTheShutdown) {
  Process java(JavaCommand({{},
                            {"-agentpath:" + Built("test/libfaulty_agent.so") + "=exit,timeout=1s", "Leak"},
                            {"env", "HEAPCENSUS_FAULT=spin"}}));
  java.Tell("exit");
  EXPECT_EQ(java.Wait(), 0);
  EXPECT_THAT(java.Out(), AllOf(HasSubstr("Leak$Session"), HasSubstr(kLastLine + " (incomplete)")));
}

}  // namespace
}  // namespace heapcensus::test
