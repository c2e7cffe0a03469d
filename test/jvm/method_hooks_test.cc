#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

using testing::ElementsAre;

struct Hooked : JavaProcess {
  Hooked(const JvmConfig& config, const std::string& request, const Words& flags = {})
      : JavaProcess({config, flags + Words{AgentPath("file=r.json," + request), "Batch"}}) {}

  /// The reports of one call, which must have its usual result.
  std::vector<Json> Call(const std::string& name, const std::string& result) {
    std::filesystem::remove(folder() / "r.json");
    EXPECT_EQ(Converse(name), result) << Err();
    return ReportsIn(ReadFile(folder() / "r.json"));
  }
};

Words Events(const std::vector<Json>& reports) {
  Words events;
  for (const Json& report : reports) {
    events.push_back(report["trigger"].get<std::string>() + ' ' +
                     report["call"]["method"].get<std::string>() +
                     (report["call"].contains("threw") ? " threw" : ""));
  }
  return events;
}

Words Locals(const Json& report) {
  Words locals;
  for (const Json& local : report["call"]["locals"]) {
    locals.push_back(local["name"].get<std::string>() + ' ' + local["class"].get<std::string>() +
                     (local.contains("null") ? " null" : "") +
                     (local.contains("retained_bytes")
                          ? ' ' + std::to_string(local["retained_bytes"].get<int>() / 1000) + 'k'
                          : ""));
  }
  return locals;
}

class Hooks : public OnEachJvm {};

TEST_P(Hooks, ShowTheFrameAndWhatTheCallLeftBehind) {
  Hooked jvm(GetParam(), "enter=Batch.run,return=Batch.run,cooldown=0", {"-Xcheck:jni"});
  const std::vector<Json> reports = jvm.Call("run", "10");
  ASSERT_THAT(Events(reports), ElementsAre("enter Batch.run", "return Batch.run"));
  EXPECT_EQ(reports[0]["call"]["thread"], "main");
  EXPECT_THAT(Locals(reports[0]),
              ElementsAre("this Batch 0k", "input byte[] 50k", "limit long", "note java.lang.String null"));
  EXPECT_THAT(
      Locals(reports[1]),
      ElementsAre("this Batch 0k", "input byte[] 50k", "limit long", "note java.lang.String null",
                  "scratch int[] 100k", "result java.util.ArrayList 10k", "return java.util.ArrayList 10k"));
  EXPECT_EQ(RowsNamed(reports[1]["growth"]["classes"], "Batch$Record").at(0)["growth"]["count"], 310);
  EXPECT_THAT(Events(jvm.Call("recurse", "2")),
              ElementsAre("enter Batch.run", "enter Batch.run", "enter Batch.run", "return Batch.run",
                          "return Batch.run", "return Batch.run"));
  EXPECT_EQ(jvm.Err(), "");
}

TEST_P(Hooks, FollowExceptionsLoopsAndLateClasses) {
  Hooked jvm(GetParam(),
             "return=Batch.throws*,return=Batch.recovers,return=Batch.fail,enter=Batch.countDown,"
             "enter=*$Late.run,enter=Batch.absent,source=Bat*.java,cooldown=0,depth=0");
  EXPECT_THAT(Events(jvm.Call("recovers", "1")),
              ElementsAre("return Batch.fail threw", "return Batch.recovers"));
  EXPECT_THAT(Events(jvm.Call("throw", "as planned")),
              ElementsAre("return Batch.fail threw", "return Batch.recovers", "return Batch.fail threw",
                          "return Batch.throwsOut threw"));
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(Events(jvm.Call("loop", "0")), ElementsAre("enter Batch.countDown"));
  EXPECT_THAT(Events(jvm.Call("late", "7")), ElementsAre("enter Batch$Late.run"));
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  EXPECT_THAT(jvm.Err(), HasSubstr("enter=Batch.absent matched no method"));
  EXPECT_EQ(Occurrences(jvm.Err(), "\n"), 1U);
}

TEST_P(Hooks, NameWhatTheyCanWithoutDebugInformation) {
  Hooked jvm(GetParam(), "return=Batch.run", {"-cp", Built("stripped-fixtures") + ':' + Built("fixtures")});
  EXPECT_THAT(
      Locals(jvm.Call("run", "10").at(0)),
      ElementsAre("this Batch 0k", "arg0 byte[] 50k", "arg1 long", "arg2 java.lang.String null",
                  "slot5 int[] 100k", "slot6 java.util.ArrayList 10k", "return java.util.ArrayList 10k"));
}

TEST_P(Hooks, OnAHotMethodReportOnceAndChangeNoResult) {
  const std::string result = JavaProcess({GetParam(), {"Batch"}}).Converse("crunch");
  Hooked jvm(GetParam(), "enter=Batch.step,return=Batch.step");
  EXPECT_THAT(Events(jvm.Call("crunch", result)), ElementsAre("enter Batch.step", "return Batch.step"));
}

TEST_P(Hooks, EndAtStop) {
  Hooked jvm(GetParam(), "enter=Batch.run,cooldown=0");
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT(Events(jvm.Call("run", "10")), ElementsAre("enter Batch.run"));
  ASSERT_EQ(jvm.Load("stop"), 0);
  EXPECT_THAT(jvm.Call("run", "10"), testing::IsEmpty());
}

TEST_P(Hooks, LeaveTheMethodsThatTheyCallCompiled) {
  Hooked jvm(GetParam(), "enter=Batch.survives,return=Batch.survives,return=Batch.fail",
             {"-Xbatch", "-XX:+PrintCompilation"});
  jvm.Tell("survives");
  AwaitReports(jvm.folder() / "r.json", 3);
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  // Tiers 1 and 4 are final. A thread that is held in the interpreter asks for no compilation.
  EXPECT_THAT(jvm.Out(), testing::ContainsRegex(" [14] +Batch::step"));
}

INSTANTIATE_TEST_SUITE_P(Jdks, Hooks, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

class VirtualThreadHooks : public OnEachJvm {};

TEST_P(VirtualThreadHooks, Fire) {
  Hooked jvm(GetParam(), "enter=Batch.run,return=Batch.run,return=Batch.throwsOut");
  const std::vector<Json> reports = jvm.Call("virtual", "10 as planned");
  ASSERT_THAT(Events(reports),
              ElementsAre("enter Batch.run", "return Batch.run", "return Batch.throwsOut threw"));
  EXPECT_THAT(Locals(reports[1]), testing::Contains("scratch int[] 100k"));
}

INSTANTIATE_TEST_SUITE_P(Jdks, VirtualThreadHooks, testing::Values(JvmConfig{21}, JvmConfig{25}),
                         testing::PrintToStringParamName());

TEST(HookOptions, StopWithinAHookedCallLeavesNothingBehind) {
  Hooked jvm({}, "return=Batch.stopsHooks");
  EXPECT_THAT(jvm.Call("stop", "Disarmed 3 triggers."), testing::IsEmpty());
  EXPECT_THAT(jvm.Call("throw", "as planned"), testing::IsEmpty());
  EXPECT_EQ(jvm.Err(), "");
}

TEST(HookOptions, SourceNarrowsThem) {
  Hooked jvm({}, "enter=Batch.run,source=Other.java");
  EXPECT_THAT(jvm.Call("run", "10"), testing::IsEmpty());
}

TEST(HookOptions, ADebuggerKeepsItsBreakpointsAndTheClashIsExplained) {
  const std::string debugger =
      "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
  const std::string hook = AgentPath("enter=Batch.run");
  const TempDir folder;
  WriteFile(folder / "options", debugger);
  for (const Words& agents :
       {Words{debugger, hook}, Words{hook, debugger}, Words{hook, "@" + folder / "options"}}) {
    JavaProcess jvm({{}, agents + Words{"Batch"}});
    EXPECT_THAT(jvm.Err(), AllOf(HasSubstr("method hooks are off"), HasSubstr("debugger")));
    EXPECT_EQ(jvm.Converse("run"), "10");
  }
  const JavaProcess plain({{}, {AgentPath(""), debugger, "Batch"}});
  EXPECT_EQ(plain.Err(), "");
}

}  // namespace
}  // namespace heapcensus::test
