// JVMs whose heaps are full, and which are to exit when they run out.

#include <string>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

const Words kCompiled{"-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=dontinline,Brink::pause",
                      "-XX:CompileCommand=quiet"};
const Words kSmallHeap{"-Xms64m", "-Xmx64m", "-Xmn4m", "-XX:+ExitOnOutOfMemoryError"};

Json LastWord(JavaProcess& jvm) {
  jvm.Tell("go");
  EXPECT_EQ(jvm.Wait(), 3) << jvm.Out() << jvm.Err();
  return ReportsIn(ReadFile(jvm.folder() / "r.json")).at(0);
}

class FullHeaps : public OnEachJvm {};

TEST_P(FullHeaps, WhatOnlyAnOptimisedAwayObjectHoldsIsCounted) {
  JavaProcess jvm(
      {GetParam(),
       kCompiled + Words{"-Xmx64m", "-Xmn8m", AgentPath("file=r.json,top=0,then=exit"), "Brink", "hidden"}});
  ASSERT_THAT(RowsNamed(jvm.ClassHistogram()["classes"], "Brink$Wrapper"), testing::IsEmpty())
      << "not optimised away";
  const Json report = LastWord(jvm);
  EXPECT_THAT(report["suspects"].dump(),
              testing::ContainsRegex(R"(in thread ."hot." holds [0-9.]+% of the heap .28.6 MiB)"));
  EXPECT_THAT(RowsNamed(report["classes"], "Brink$Wrapper"), testing::IsEmpty());
}

TEST_P(FullHeaps, ABusyPoolIsStoppedAtItsFirstFailure) {
  JavaProcess jvm(
      {GetParam(),
       {"-Xms64m", "-Xmx64m", "-XX:+ExitOnOutOfMemoryError", AgentPath("file=r.json"), "Brink", "pool"}});
  const Json report = LastWord(jvm);
  EXPECT_EQ(report["complete"], true) << Warnings(report);
  EXPECT_THAT(report["suspects"][0]["summary"], HasSubstr("Brink.KEPT"));
  EXPECT_EQ(report["threads"][0]["failing"], true);
  EXPECT_THAT(report["threads"].dump(), testing::AllOf(HasSubstr("pool-99"), HasSubstr("Brink.java")));
}

TEST_P(FullHeaps, TheJvmsOwnDumpAndCommandFinishBeforeTheEnd) {
  JavaProcess jvm({GetParam(),
                   {"-Xms64m", "-Xmx64m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=own.hprof",
                    "-XX:OnOutOfMemoryError=cp own.hprof copy.hprof", AgentPath("file=r.json,then=exit"),
                    "Brink", "pool"}});
  EXPECT_EQ(LastWord(jvm)["trigger"], "oom");
  const Json dump =
      Json::parse(Cli({"count", "--class", "byte[]", "-o", "json", jvm.folder() / "copy.hprof"}).Out());
  EXPECT_EQ(dump["complete"], true) << Warnings(dump);
  EXPECT_GT(dump["totals"]["bytes"], 30 << 20);
}

INSTANTIATE_TEST_SUITE_P(Jdks, FullHeaps, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

class ModernJdks : public OnEachJvm {};

TEST_P(ModernJdks, NoRequestRebuildsObjectsInAFullHeap) {
  JavaProcess jvm({GetParam(), kCompiled + kSmallHeap + Words{"Brink", "rebuild"}});
  EXPECT_EQ(Cli({std::to_string(jvm.pid())}).code, 0);
  EXPECT_GT(Row(jvm.Ask("count,class=Scratch"), "Brink$Scratch")["count"], 0);
  EXPECT_EQ(jvm.Ask("shallow")["engine"], "snapshot");
  EXPECT_EQ(jvm.Load("engine=jvmti"), 4);
  EXPECT_EQ(jvm.Load("engine=jvmti,shallow"), 4);
  EXPECT_EQ(jvm.Converse("alive"), "alive");
}

TEST_P(ModernJdks, NoRequestHangsAJvmWhoseCollectorWaitsForACriticalSection) {
  JavaProcess jvm({GetParam(), {"-Xms192m", "-Xmx192m", "Compressing"}});
  for (int i = 0; i < 15; ++i)
    EXPECT_EQ(Row(jvm.Ask("count,class=DeepWork$Token"), "DeepWork$Token")["count"], 200);
  // A long wait for a processor can leave the gap that a walk needs.
  WaitUntil("a refusal", [&] {
    return jvm.Load("engine=jvmti,shallow,file=r.txt") == 4 &&
           jvm.Err().find("critical sections") != std::string::npos;
  });
  EXPECT_EQ(jvm.Converse("alive"), "alive");
}

TEST_P(ModernJdks, AFailureWithoutAnEventStillEndsTheJvm) {
  JavaProcess jvm({GetParam(), kSmallHeap + Words{"-Xss64m", AgentPath("file=r.json"), "Brink", "park"}});
  EXPECT_EQ(LastWord(jvm)["trigger"], "oom");
  EXPECT_THAT(jvm.Out(), HasSubstr("Terminating due to java.lang.OutOfMemoryError"));
}

TEST_P(ModernJdks, AShallowHistogramGivesNoObjectAHash) {
  JavaProcess jvm({GetParam(), {"Hashes"}});
  EXPECT_GE(Row(jvm.Ask("shallow"), "java.lang.Object")["count"], 100'000);
  jvm.Ask("");
  EXPECT_EQ(jvm.Converse(""), "0");
  jvm.Ask("shallow,engine=jvmti");
  EXPECT_GT(std::stoi(jvm.Converse("")), 99'000) << "the fixture cannot see hashes";
}

INSTANTIATE_TEST_SUITE_P(Jdks, ModernJdks, testing::Values(JvmConfig{21, "Serial"}, JvmConfig{25, "Serial"}),
                         testing::PrintToStringParamName());

TEST(OutOfMemory, TheJvmtiEngineWritesNoDump) {
  JavaProcess jvm({{},
                   {"-Xmx32m", AgentPath("engine=jvmti,then=exit"), AgentPath("dump,oom,file=heap.hprof"),
                    "Brink", "leak"}});
  jvm.Tell("go");
  EXPECT_EQ(jvm.Wait(), 3);
  EXPECT_THAT(jvm.Out() + jvm.Err(), HasSubstr("a dump needs the snapshot engine"));
  EXPECT_FALSE(std::filesystem::exists(jvm.folder() / "heap.hprof"));
}

TEST(OutOfMemory, NoRaceOfArmingAndStoppingLosesTheExit) {
  JavaProcess jvm(
      {{}, {"-Xmx32m", "-XX:+ExitOnOutOfMemoryError", AgentPath("socket=control"), "Brink", "leak"}});
  // One through the attach listener and one through the socket, since each of those serves one request at a
  // time.
  const Process stopping(
      {"bash", "-c", R"(while "$0" stop "$1"; do :; done)", Built("heapcensus"), jvm.folder() / "control"});
  for (int i = 0; i < 200 || Occurrences(stopping.Out(), "Disarmed") < 20; ++i) {
    ASSERT_EQ(jvm.Load("oom,file=/dev/null"), 0);
    ASSERT_EQ(stopping.Err(), "");
  }
  jvm.Tell("go");
  EXPECT_EQ(jvm.Wait(), 3) << jvm.Err();
}

}  // namespace

}  // namespace heapcensus::test
