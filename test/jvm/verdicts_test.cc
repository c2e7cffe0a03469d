// The sentence blames the reference that an engineer would change.

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

std::string FirstSummary(const JavaProcess& jvm, const std::string& more = "") {
  return jvm.Ask("suspects" + more)["suspects"][0].value("summary", "");
}

void ExpectVerdict(const JavaProcess& jvm, const Words& parts, const std::string& more = "") {
  const std::string summary = FirstSummary(jvm, more);
  EXPECT_THAT(summary, testing::StartsWith(parts[0]));
  for (const std::string& part : parts) EXPECT_THAT(summary, HasSubstr(part));
}

class Verdicts : public OnEachJvm {};

TEST_P(Verdicts, NameTheOwnerAndAllThatMustLetGo) {
  const std::vector<std::pair<Words, Words>> cases{
      {{"sessions"},
       {"Verdicts$Manager.sessions holds 9",
        "with 20,000 entries. The values are instances of Verdicts$Session."}},
      {{"two-statics"},
       {"Verdicts$Manager.sessions holds 9", "static Verdicts.first", "static Verdicts.second"}},
      {{"loader"},
       {"static Plugin.TEMPLATES holds", "Poller.contextClassLoader", "Poller.callback",
        "all of them must let go"}},
      {{"cancelled"},
       {"The queue of Verdicts$Payments.deadlines holds", "100,001 tasks", "100,000 of them are cancelled",
        "setRemoveOnCancelPolicy"}},
      {{"timer"}, {"The queue of Verdicts$Payments.reminders holds", "20,000 tasks", "Verdicts$Reminder"}},
      {{"render"},
       {"The values of the ThreadLocal in static Verdicts.RENDER hold",
        "40 instances of ByteArrayOutputStream, in 40 threads"}},
      {{"weak"}, {"static Verdicts.LAYOUTS holds", "their own keys through Verdicts$Layout.page"}},
      {{"finalizers"}, {"static Verdicts.OPEN ", "None waits for finalize()"}},
      {{"segments"}, {"static Verdicts.cache holds", "20,000 entries"}},
      {{"deflaters"},
       {"java.util.zip.Deflater.zsRef holds 51.2 MiB outside the heap",
        "in 200 objects. static Verdicts.ARENA"}},
      {{"--add-opens=java.base/java.nio=ALL-UNNAMED", "chunks"},
       {"64.0 MiB outside the heap is in 4 direct buffers. Verdicts$Chunk.memory"}}};
  for (const auto& [words, parts] : cases) {
    if (words.size() > 1 && GetParam().jdk > 17) continue;  // The constructor that it calls has gone.
    const Words flags = words.size() > 1 && GetParam().jdk != 8 ? Words{words[0]} : Words{};
    ExpectVerdict(JavaProcess({GetParam(), flags + Words{"Verdicts", words.back()}}), parts);
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, Verdicts,
                         testing::Values(JvmConfig{8, "Parallel"}, JvmConfig{17, "G1"},
                                         JvmConfig{25, "Serial"}),
                         testing::PrintToStringParamName());

class ParkedVerdicts : public OnEachJvm {};

TEST_P(ParkedVerdicts, NameTheMethodAlsoAfterACollection) {
  JavaProcess jvm({GetParam(), {"Verdicts", "virtual"}});
  for (int collections = 0; collections < 2; ++collections) {
    ExpectVerdict(jvm,
                  {"10,000 virtual threads", "parked in Console.holdForever", "static Verdicts.requests"});
    ASSERT_EQ(jvm.Converse("gc"), "done");
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, ParkedVerdicts,
                         testing::Values(JvmConfig{21, "G1", {"-Xint"}}, JvmConfig{21, "Serial"},
                                         JvmConfig{25, "G1"}),
                         testing::PrintToStringParamName());

TEST(Suspects, SegmentsAreMergedInTheTreeAndFoldedInPaths) {
  const JavaProcess jvm({{}, {"Verdicts", "segments"}});
  EXPECT_EQ(Occurrences(jvm.AskForText("format=collapsed"), "Verdicts$Session;state: byte[]"), 1U);
  EXPECT_THAT(
      jvm.AskForText("paths,class=Verdicts$Session"),
      HasSubstr(
          "  static Verdicts.cache -> Verdicts$Segmented$Wrapper\n    (an element) -> Verdicts$Session\n"));
}

TEST(Suspects, AHealthyJvmHasNoSuspectAndSaysHowFullItIs) {
  const JavaProcess jvm({{}, {"-Xmx64m", "Verdicts", "gc"}});
  const Json report = jvm.Ask("suspects");
  EXPECT_EQ(report["suspects"], Json::array());
  EXPECT_EQ(report["memory"]["heap_limit_bytes"], 64 << 20);
  EXPECT_GT(report["memory"]["resident_bytes"], report["memory"]["heap_used_bytes"]);
  EXPECT_GT(report["memory"]["metaspace_bytes"], 0);
  const std::string text = Cli({"suspects", std::to_string(jvm.pid())}).Out();
  EXPECT_THAT(text, AllOf(HasSubstr("of 64.0 MiB, metaspace "), HasSubstr("--top 0 shows all"),
                          HasSubstr("--share 3%"), Not(HasSubstr("Who holds"))));
}

TEST(Suspects, ASmallLeakIsNamedByTwoReportsOrByALowerShare) {
  JavaProcess jvm({{}, {AgentPath("file=armed.json,top=1"), "Verdicts", "sessions", "tenants"}});
  const std::string pid = std::to_string(jvm.pid());
  const std::string saved = jvm.folder() / "saved.json";
  for (std::size_t reports = 1; reports <= 2; ++reports) {
    if (reports == 2) {
      ASSERT_EQ(jvm.Converse("tenants"), "done");
    }
    ASSERT_EQ(Cli({"--top", "1", "-f", saved, pid}).code, 0);
    jvm.Signal(SIGQUIT);
    AwaitReports(jvm.folder() / "armed.json", reports);
  }
  for (const Json& report : {Json::parse(Cli({"diff", saved, "-o", "json"}).Out()),
                             AwaitReports(jvm.folder() / "armed.json", 2)[1]}) {
    const Json& fields = report["growth"]["fields"];
    ASSERT_EQ(fields.size(), 1U) << fields;
    EXPECT_EQ(fields[0]["field"], "Verdicts$Tenant.pending");
    EXPECT_NEAR(fields[0]["growth_bytes"].get<double>(), 4000 * (16 + 216 + 4), 10'000);
    EXPECT_EQ(fields[0]["path"]["steps"][0]["field"], "static Verdicts.TENANTS");
    EXPECT_THAT(report["growth"]["memory"].dump(), HasSubstr("resident"));
  }
  EXPECT_EQ(jvm.Ask("suspects")["suspects"].size(), 1U);
  EXPECT_EQ(jvm.Ask("suspects,share=3%")["suspects"][1]["owner"], "Verdicts$Tenant.pending");
}

TEST(Suspects, AnOutOfMemoryReportSaysSoAndEndsWithItsVerdict) {
  JavaProcess jvm(
      {{}, {"-Xmx96m", "-XX:+ExitOnOutOfMemoryError", AgentPath(""), "Hoard", "hashmap", "busy"}});
  jvm.Tell("go");
  EXPECT_EQ(jvm.Wait(), 3);
  EXPECT_THAT(jvm.Out(),
              AllOf(HasSubstr("heapcensus out-of-memory report of Hoard"),
                    testing::ContainsRegex("\n[0-9]+ threads \\(\""),
                    testing::ContainsRegex(
                        "\nVerdict: Live objects fill the heap: [^\n]* static Hoard.LEAK holds [^\n]*\n\n" +
                        kLastLine)));
}

/// One of java-fixtures/servers, on Debian's jars.
TEST(Servers, TomcatsSessionsAndACacheAreNamed) {
  const Json suspects = JavaProcess(Server("TomcatShop")).Ask("suspects")["suspects"];
  EXPECT_EQ(std::tuple(suspects[0]["owner"], suspects[0]["entries"]),
            std::tuple("StandardManager.sessions", 2000));
  EXPECT_EQ(std::tuple(suspects[1]["owner"], suspects[1]["entries"]),
            std::tuple("static TomcatShop.SEARCHES", 20'000));
}

TEST(Servers, JettysSessionsAreNamed) {
  ExpectVerdict(JavaProcess(Server("JettyShop")), {"DefaultSessionCache._sessions holds", "1,000 entries"});
}

TEST(Servers, ActiveMqsQueueIsNamedOnlyWithValues) {
  const JavaProcess jvm(Server("Broker"));
  ExpectVerdict(
      jvm,
      {"MemoryMessageStore.messageTable", "OrderedPendingList.map", "ActiveMQTextMessage", "invoices.retry"},
      ",values");
  EXPECT_THAT(jvm.Ask("objects,class=org.apache.activemq.broker.region.Queue,values,top=3")["objects"].dump(),
              HasSubstr("invoices.retry"));
  EXPECT_THAT(jvm.Ask("suspects").dump(), Not(HasSubstr("invoices")));
}

}  // namespace

}  // namespace heapcensus::test
