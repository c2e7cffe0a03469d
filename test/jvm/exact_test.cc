#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

const Words kRelayFlags{"-Xmx256m", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Relay::far*"};

class ObjectsInFlight : public OnEachJvm {};

TEST_P(ObjectsInFlight, AreAllCountedInEveryReport) {
  if (!GetParam().CanSnapshot()) GTEST_SKIP() << "the jvmti engine cannot see them, and says so";
  const JavaProcess jvm({GetParam(), kRelayFlags + Words{"Relay", std::to_string(GetParam().jdk)}});
  const std::size_t dead = RowsNamed(jvm.ClassHistogram()["classes"], "Relay$Dead").size();
  for (int i = 0; i < 20; ++i) {
    const Json report = jvm.Ask(i % 2 == 0 ? "top=0,depth=0" : "count,class=Relay$*,class=byte[]");
    ASSERT_EQ(Warnings(report), "[]");
    // The optimised-away objects of a virtual thread that is parked in ZGC's heap may get a note.
    for (const std::string note : report["notes"])
      ASSERT_TRUE(GetParam().collector == "Z" &&
                  (i % 2 == 1 || note.find("privateheap") != std::string::npos))
          << note;
    ASSERT_EQ(Row(report, "Relay$Baton")["count"], 24);
    ASSERT_EQ(Row(report, "Relay$Held")["count"], 3);
    ASSERT_GT(Row(report, "byte[]")["bytes"], 3'000'000);
  }
  EXPECT_EQ(RowsNamed(jvm.Ask("top=0")["classes"], "Relay$Dead").size(), dead);
}

INSTANTIATE_TEST_SUITE_P(Matrix, ObjectsInFlight, testing::ValuesIn(Matrix()),
                         testing::PrintToStringParamName());

class LayeredStacks : public OnEachJvm {};

TEST_P(LayeredStacks, AreReadPastAnUpcallAndAReturnBarrier) {
  const JavaProcess jvm(
      {GetParam(), {"--enable-native-access=ALL-UNNAMED", Source("java-fixtures/modern/Layered.java")}});
  const std::string path = jvm.folder() / "heap.hprof";
  ASSERT_EQ(jvm.Load("dump,file=" + path), 0) << jvm.Err();
  EXPECT_THAT(jvm.Ask("count,class=Thread")["notes"], testing::IsEmpty());
  const Json threads = Json::parse(Cli({"threads", "-o", "json", "--top", "0", path}).Out())["threads"];
  EXPECT_THAT(RowsNamed(threads, "sorter").at(0).dump(),
              AllOf(HasSubstr("Layered.compare"), HasSubstr("Layered.sort")));
  EXPECT_EQ(Occurrences(RowsNamed(threads, "spinner").at(0).dump(), "Layered.descend"), 101U);
  EXPECT_THAT(RowsNamed(threads, "ForkJoinPool-1-worker-1").at(0).dump(),
              AllOf(HasSubstr("ForkJoinWorkerThread.run"), Not(HasSubstr("Layered.descend"))));
}

INSTANTIATE_TEST_SUITE_P(Jdks, LayeredStacks, testing::ValuesIn(ChosenOr({{25}}, 22)),
                         testing::PrintToStringParamName());

class UnloadedClasses : public OnEachJvm {};

TEST_P(UnloadedClasses, DoNotStopAShallowHistogram) {
  JavaProcess jvm({GetParam(), {"-Xmx128m", "-XX:+ExplicitGCInvokesConcurrent", "Unloading"}});
  for (int i = 0; i < 8; ++i) {
    jvm.Converse("churn");
    const Json report = jvm.Ask("shallow,top=0");
    ASSERT_EQ(report["engine"].dump() + Warnings(report) + jvm.Err(), "\"snapshot\"[]");
    ASSERT_EQ(Row(report, "Unloading$Marker")["count"], 1000);
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, UnloadedClasses, testing::Values(JvmConfig{11}, JvmConfig{17}, JvmConfig{25}),
                         testing::PrintToStringParamName());

TEST(Hierarchies, AnInterfaceCountsItsImplementationsAndARedefinedClassHasOneRow) {
  const TempDir folder;
  WriteFile(folder / "manifest", "Premain-Class: Kinds\nCan-Redefine-Classes: true\n");
  ASSERT_EQ(
      Process({JvmConfig().Home().value() / "bin/jar", "cfm", folder / "agent.jar", folder / "manifest"})
          .Wait(),
      0);
  JavaProcess jvm({{}, {"-javaagent:" + (folder / "agent.jar"), "Kinds"}});
  EXPECT_EQ(jvm.Converse(""), "201 200 100 200 true");
  const auto count = [&](const std::string& options) {
    const Json report = jvm.Ask("count," + options);
    int sum = 0;
    for (const Json& row : report["classes"]) sum += row["count"].get<int>();
    return std::pair(report["classes"].size(), sum);
  };
  for (const std::string engine : {",engine=auto", ",engine=jvmti", ",shallow"}) {
    EXPECT_EQ(count("class=Kinds$Closable" + engine), std::pair(3UL, 201)) << engine;
    EXPECT_EQ(count("class=Kinds$Plain" + engine), std::pair(1UL, 100)) << engine;
    EXPECT_EQ(count("class=Kinds$Plain,subclasses" + engine), std::pair(2UL, 200)) << engine;
    EXPECT_EQ(count("class=Kinds$Other" + engine), std::pair(1UL, 1)) << engine;
  }
}

}  // namespace
}  // namespace heapcensus::test
