// The ways in, bad input, and real applications.

#include <csignal>
#include <future>
#include <sstream>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

std::string Jcmd(const JavaProcess& jvm, const std::string& request) {
  Process jcmd({JvmConfig().Home().value() / "bin/jcmd", std::to_string(jvm.pid()), "JVMTI.agent_load",
                Built("libheapcensus.so"), request});
  jcmd.Wait();
  return jcmd.Out();
}

class Signals : public OnEachJvm {};

TEST_P(Signals, QuitReportsAfterLaunchAndAttachArmsAndDisarms) {
  JavaProcess jvm({GetParam(), {AgentPath(""), "Leak"}});
  jvm.Signal(SIGQUIT);
  jvm.AwaitOut(kLastLine);
  EXPECT_THAT(jvm.Out(), HasSubstr("Leak$Session: avatar"));

  ASSERT_EQ(jvm.Load("count,class=Session,class=Absent,signal=USR1,file=usr1.json"), 0);
  EXPECT_FALSE(std::filesystem::exists(jvm.folder() / "usr1.json"));
  jvm.Signal(SIGUSR1);
  const Json report = AwaitReports(jvm.folder() / "usr1.json", 1).at(0);
  EXPECT_EQ(report["trigger"], "signal");
  EXPECT_EQ(Row(report, "Leak$Session")["count"], 20000);
  EXPECT_THAT(Warnings(report), HasSubstr("no loaded class matches 'Absent'"));
  jvm.Signal(SIGQUIT);  // Still armed.
  jvm.AwaitOut(kLastLine, 2);

  ASSERT_EQ(jvm.Load("signal=none,file=absent/x"), 0);
  ASSERT_EQ(jvm.Load("signal=QUIT,file=quit.json"), 0);
  jvm.Signal(SIGUSR1);
  for (const std::size_t count : {1U, 2U}) {
    jvm.Signal(SIGQUIT);
    AwaitReports(jvm.folder() / "quit.json", count);
  }
  EXPECT_EQ(AwaitReports(jvm.folder() / "usr1.json", 1).size(), 1U);
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
}

INSTANTIATE_TEST_SUITE_P(Jdks, Signals,
                         testing::Values(JvmConfig{0}, JvmConfig{8}, JvmConfig{11}, JvmConfig{21},
                                         JvmConfig{25}),
                         testing::PrintToStringParamName());

TEST(Usage, OverlappingRequestsNeverInterleave) {
  const JavaProcess jvm({{}, {AgentPath("signal=USR1,top=0,file=all.json"), "Leak"}});
  auto attaches = std::async(std::launch::async, [&] {
    for (int i = 0; i < 5; ++i) EXPECT_EQ(jvm.Load("top=0,file=all.json"), 0);
  });
  while (attaches.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) jvm.Signal(SIGUSR1);
  ASSERT_EQ(jvm.Load("signal=none"), 0);
  jvm.Ask("depth=0");  // Waits its turn behind the last of them.
  std::map<std::string, int> by_trigger;
  for (const Json& report : AwaitReports(jvm.folder() / "all.json", 6)) {
    ++by_trigger[report["trigger"]];
    EXPECT_EQ(Row(report, "Leak$Session")["count"], 20000);
  }
  EXPECT_EQ(by_trigger["attach"], 5);
  EXPECT_GE(by_trigger["signal"], 1);
}

TEST(Usage, SharesUsr1WithTheApplication) {
  JavaProcess jvm({{}, {AgentPath("signal=USR1"), "OwnSignal"}});
  ASSERT_EQ(jvm.Load("signal=USR1,file=usr1.json"), 0);
  jvm.Signal(SIGUSR1);
  jvm.AwaitOut("caught");
  EXPECT_EQ(AwaitReports(jvm.folder() / "usr1.json", 1).at(0)["trigger"], "signal");
}

TEST(Usage, JcmdLoadsItAgainAndAgain) {
  const JavaProcess jvm({{}, {"Leak", "--password=secret"}});
  EXPECT_THAT(Jcmd(jvm, "histogram,top=5"), HasSubstr("return code: 1"));
  EXPECT_THAT(jvm.Err(), HasSubstr("jcmd cuts"));
  EXPECT_THAT(Jcmd(jvm, "histogram,top:5,file:heap-%p-%n.txt"), HasSubstr("return code: 0"));
  EXPECT_THAT(Jcmd(jvm, "\"count,class=Session,file=heap-%p-%n.txt\""), HasSubstr("return code: 0"));
  for (const std::string number : {"1", "2"}) {
    const std::string path = jvm.folder() / ("heap-" + std::to_string(jvm.pid()) + '-' + number + ".txt");
    EXPECT_THAT(ReadFile(path),
                testing::AllOf(HasSubstr("Leak$Session"), HasSubstr(kLastLine), Not(HasSubstr("secret"))));
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
  }
  EXPECT_THAT(jvm.AskForText("help,signal=QUIT"), HasSubstr("maxpause=TIME"));
}

TEST(Usage, ABadOptionStopsStartUp) {
  Process java(JavaCommand({{}, {AgentPath("tpo=3"), "Leak"}}));
  EXPECT_EQ(java.Wait(), 1);
  EXPECT_THAT(java.Err(), HasSubstr("did you mean 'top'?"));
  EXPECT_THAT(java.Out(), Not(HasSubstr("ready")));
}

TEST(Usage, BadInputLaterCostsNeitherTheJvmNorTheReport) {
  JavaProcess jvm({{}, {AgentPath("signal=USR1,file=absent/heap.txt"), "Leak"}});
  EXPECT_THAT(jvm.Err(), HasSubstr("create the folder"));
  for (const std::string engine : {"engine=auto", "engine=jvmti", "shallow"}) {
    EXPECT_EQ(jvm.Load("count,class=Sesion,file=unused.txt," + engine), 2);
  }
  EXPECT_EQ(Occurrences(jvm.Err(), "did you mean Leak$Session"), 3U);
  EXPECT_FALSE(std::filesystem::exists(jvm.folder() / "unused.txt"));
  EXPECT_EQ(jvm.Load("file=absent/heap.txt"), 3);
  EXPECT_EQ(Occurrences(jvm.Err(), kLastLine), 0U);

  EXPECT_EQ(jvm.Load("file=/dev/full"), 3);
  EXPECT_THAT(jvm.Err(), HasSubstr("free some space"));
  jvm.Signal(SIGUSR1);
  WaitUntil("both reports", [&] { return Occurrences(jvm.Err(), "the report is on standard error") == 2; });
  EXPECT_EQ(Occurrences(jvm.Err(), kLastLine), 2U);
  EXPECT_EQ(jvm.Converse("alive"), "alive");
}

TEST(Usage, AClosedPipeOnStdoutCostsNeither) {
  JavaProcess jvm(
      {{}, {"Leak"}, {"bash", "-c", R"(exec "$@" > >(head -n 1; exec <&-; echo closed))", "bash"}});
  jvm.AwaitOut("closed");
  EXPECT_EQ(jvm.Load(""), 3);
  EXPECT_THAT(jvm.Err(), testing::AllOf(HasSubstr("its reader has gone"), HasSubstr(kLastLine)));
  EXPECT_EQ(jvm.Ask("")["complete"], true);
}

TEST(Usage, WorksOnAFullHeap) {
  JavaProcess jvm({{0, "Serial"}, {"-Xmx32m", "FullHeap"}});
  // The JVM's own code for loading an agent may need room the first time.
  ASSERT_EQ(jvm.Load("help,file=help.txt"), 0);
  ASSERT_EQ(jvm.Converse(""), "ready");
  for (const char* request : {"engine=auto", "engine=jvmti", "shallow"}) {
    EXPECT_EQ(jvm.Ask(request)["classes"][0]["name"], "FullHeap$Link") << request;
  }
}

TEST(Usage, TheLibraryExportsOnlyItsEntryPointsAndNeedsOnlyLibc) {
  Process symbols({"nm", "-D", "--defined-only", "--format=just-symbols", Built("libheapcensus.so")});
  ASSERT_EQ(symbols.Wait(), 0);
  EXPECT_THAT(
      symbols.Out(),
      testing::MatchesRegex("Agent_OnAttach\nAgent_OnLoad\nJNI_OnLoad\n(Java_heapcensus_Bridge_\\w+\n)+"));
  Process needed({"readelf", "-d", Built("libheapcensus.so")});
  ASSERT_EQ(needed.Wait(), 0);
  EXPECT_THAT(needed.Out(), testing::AllOf(HasSubstr("libc.so"), Not(HasSubstr("libstdc++")),
                                           Not(HasSubstr("libgcc")), Not(HasSubstr("libfmt"))));
}

TEST(Usage, AnEmbeddersOwnSinkGetsTheReport) {
  const JavaProcess jvm({{}, {"Leak"}, {}, Built("examples/libprefixed_log.so")});
  ASSERT_EQ(jvm.Load("count,class=Session"), 0);
  EXPECT_THAT(jvm.Err(), testing::StartsWith("[heap] heapcensus count of Leak"));
  EXPECT_THAT(jvm.Err(), testing::EndsWith("[heap] " + kLastLine + '\n'));
  EXPECT_EQ(Occurrences(jvm.Err(), "[heap] "), Occurrences(jvm.Err(), "\n"));
}

TEST(Applications, H2WithAMillionRowsAgreesWithTheClassHistogram) {
  const JavaProcess jvm({{}, {"-Xmx2g", "H2Rows", "1000000"}});
  const Json histogram = jvm.ClassHistogram();
  const Json snapshot = jvm.Ask("engine=snapshot");
  const Json jvmti = jvm.Ask("engine=jvmti");
  EXPECT_EQ(snapshot["engine"], "snapshot");
  EXPECT_EQ(jvmti["complete"], true) << Warnings(jvmti);
  ExpectTotalsNear(snapshot, histogram, 0.01);
  ExpectTotalsNear(jvmti, histogram, 0.01);
  EXPECT_EQ(Row(snapshot, "org.h2.result.DefaultRow"), Row(jvmti, "org.h2.result.DefaultRow"));
}

TEST(Applications, ShopAtTenMillionObjects) {
  const JavaProcess jvm({{}, {"-Xmx2g", "Shop", "10000000"}});
  const Json report = jvm.Ask("");
  EXPECT_EQ(report["engine"], "snapshot");
  EXPECT_EQ(report["complete"], true);
  EXPECT_EQ(Row(report, "Shop$Order")["retained_bytes"], 150'000'000);
  for (const Json& row : report["classes"]) EXPECT_GE(row.at("retained_bytes"), row["bytes"]);
  EXPECT_EQ(report["referrers"]["levels"][2][0]["fields"], Json({{"items", 1'250'000}}));
}

}  // namespace
}  // namespace heapcensus::test
