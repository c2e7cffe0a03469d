// The classic leaks are named, by both engines.

#include <csignal>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

class ClassicLeaks : public OnEachJvm {};

TEST_P(ClassicLeaks, TheFirstSuspectNamesTheGuiltyFieldOrThread) {
  const std::vector<std::pair<std::string, Words>> cases{
      {"cache", {"static Classics.CACHE holds 9", "LinkedHashMap", "instances of Classics$Payload"}},
      {"listeners", {"Classics$EventBus.listeners holds 9"}},
      {"threadlocals", {"4 threads (\"pool-1-thread-", "ThreadLocal in static Classics.CONTEXT"}},
      {"threadlocals-wide", {"threads (\"pool-1-thread-", "ThreadLocal in static Classics.CONTEXT"}},
      {"twice", {"Classics$Orders.byId", "Classics$Orders.audit", "together hold"}},
      {"pollers",
       {"static Plugin.TEMPLATES",
        "in 5 class loaders, kept alive by Thread.contextClassLoader of 5 threads (\"poller\""}},
      {"queue", {"thread \"pool-1-thread-1\"", "ThreadPoolExecutor.workQueue"}},
      {"local", {"a local variable of Classics.importRows in thread \"importer\""}},
      {"loaders", {"static Classics.HOOKS holds 9", "5 class loaders"}}};
  for (const auto& [leak, parts] : cases) {
    const JavaProcess jvm({GetParam(), {"Classics", leak}});
    for (const std::string engine : {"auto", "jvmti"}) {
      const Json report = jvm.Ask("suspects,engine=" + engine);
      for (const std::string& part : parts)
        EXPECT_THAT(report["suspects"][0]["summary"], HasSubstr(part)) << engine;
      EXPECT_EQ(report["suspects"].size(), 1U) << leak << " by " << engine;
    }
  }
}

TEST_P(ClassicLeaks, PathsLoadersAndBuffersAreExact) {
  const JavaProcess jvm({GetParam(), {"Classics", "sorted", "linked", "loaders", "buffers"}});
  for (const std::string engine : {",engine=auto", ",engine=jvmti"}) {
    const Json paths = jvm.Ask("paths,class=Payload" + engine)["paths"];
    EXPECT_EQ(paths["count"], 40'000);
    EXPECT_EQ(paths["bytes"],
              Row(jvm.Ask("stats,class=Payload" + engine), "Classics$Payload")["retained_bytes"]);
    const Json tree = paths["paths"][0];
    EXPECT_EQ(tree["count"], 20'000);
    EXPECT_EQ(tree["path"]["steps"][0]["field"], "static Classics.SORTED");
    EXPECT_THAT(tree["path"]["steps"][1]["repeats"].get<Words>(),
                testing::UnorderedElementsAre("left", "right"));
    EXPECT_EQ(paths["path_count"], 3);  // The list is entered at both ends.

    const std::vector<Json> loaders =
        RowsNamed(jvm.Ask("loaders" + engine)["loaders"]["rows"], "Redeployer#*");
    ASSERT_EQ(loaders.size(), 5U);
    for (const Json& loader : loaders) {
      EXPECT_EQ(loader["duplicates"], Json::array({"Plugin"}));
      EXPECT_EQ(loader["count"], 1);
      EXPECT_NEAR(loader["retained_bytes"].get<double>(), 4 << 20, 20'000);
      EXPECT_EQ(loader["path"]["steps"][0]["field"], "static Classics.HOOKS");
    }
  }
  if (!GetParam().CanSnapshot()) return;
  const Json buffers = jvm.Ask("suspects")["direct_buffers"];
  EXPECT_NEAR(buffers["bytes"].get<double>(), 11 << 20, 100'000);  // The JDK may have small ones of its own.
  EXPECT_EQ(buffers["paths"][0]["path"]["steps"][0]["field"], "static Classics.pool");
  EXPECT_EQ(buffers["paths"][1]["bytes"], 3 << 20);
}

INSTANTIATE_TEST_SUITE_P(Jdks, ClassicLeaks, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

TEST(Applications, H2sFirstSuspectLeadsToItsTableData) {
  const JavaProcess jvm({{}, {"H2Rows", "300000"}});
  const Json suspect = jvm.Ask("suspects")["suspects"][0];
  EXPECT_THAT(suspect["path"].dump(),
              AllOf(HasSubstr("org.h2.engine.Database"), HasSubstr("org.h2.mvstore.Page$NonLeaf")));
  EXPECT_GE(RowsNamed(suspect["contents"], "org.h2.result.DefaultRow").at(0)["count"], 300'000);
}

TEST(Applications, TheDocumentedLeakHuntEndsAtH2sDatabases) {
  JavaProcess jvm({{}, {"Invoices"}});
  ASSERT_EQ(jvm.Converse("30"), "done");
  EXPECT_THAT(jvm.Ask("suspects")["suspects"][0]["summary"],
              AllOf(HasSubstr("static org.h2.engine.Engine.DATABASES holds"),
                    HasSubstr("30 entries. The values are instances of Engine$DatabaseHolder")));
}

TEST(Prometheus, PromtoolAcceptsTheFileThatTheAgentReplaces) {
  const JavaProcess jvm({{}, {"Classics", "cache", "loaders", "buffers", "hostile"}});
  const std::string path = jvm.folder() / "heap.prom";
  for (int i = 0; i < 2; ++i) ASSERT_EQ(jvm.Load("suspects,top:0,file:heap.prom"), 0);
  EXPECT_EQ(Occurrences(ReadFile(path), "\nheapcensus_heap_bytes{"), 1U);
  EXPECT_THAT(ReadFile(path), HasSubstr(R"(class="Classics$Payload",loader="app"} 40000)"));
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0644));
  Process promtool({"sh", "-c", "promtool check metrics < " + path});
  EXPECT_EQ(promtool.Wait(), 0) << promtool.Out() << promtool.Err();
}

TEST(Prometheus, TheDocumentedQueryFindsTheFastestGrowingClass) {
  const std::string docs = ReadFile(Source("docs/formats.md"));
  const std::size_t start = docs.find("```promql\n") + 10;
  const Json series = {{{"series", R"(heapcensus_class_bytes{class="Leaky",main="Shop",instance="a"})"},
                        {"values", "0+60x60"}},
                       {{"series", R"(heapcensus_class_bytes{class="Leaky",main="Shop",instance="b"})"},
                        {"values", "0+60x60"}},
                       {{"series", R"(heapcensus_class_bytes{class="Large",main="Shop",instance="a"})"},
                        {"values", "9000+0x60"}}};
  const Json expected = {{"expr", docs.substr(start, docs.find("```", start) - start) + " > 0"},
                         {"eval_time", "60m"},
                         {"exp_samples", {{{"labels", R"({class="Leaky",main="Shop"})"}, {"value", 2}}}}};
  const TempDir folder;
  WriteFile(
      folder / "test.yml",
      Json{{"tests", {{{"interval", "1m"}, {"input_series", series}, {"promql_expr_test", {expected}}}}}}
          .dump());
  Process promtool({"promtool", "test", "rules", folder / "test.yml"});
  EXPECT_EQ(promtool.Wait(), 0) << promtool.Out() << promtool.Err();
}

TEST(SavedReports, RenderAndDiffWorkOnWhatTheCommandSaved) {
  JavaProcess jvm({{}, {"Exhaust", "keep 100"}});
  const std::string pid = std::to_string(jvm.pid());
  const std::string a = jvm.folder() / "a.json";
  const std::string b = jvm.folder() / "b.json";
  ASSERT_EQ(Cli({"--top", "0", "-f", a, pid}).code, 0);
  jvm.Converse("keep 1100");
  ASSERT_EQ(Cli({"suspects", "--top", "0", "-f", b, pid}).code, 0);

  const Json growth = Json::parse(Cli({"diff", a, b, "-o", "json", "-I", "Exhaust*"}).Out())["growth"];
  EXPECT_EQ(growth["classes"][0]["growth"],
            Json({{"count", 1000}, {"bytes", 16'000}, {"retained_bytes", 10'032'000}}));
  EXPECT_THAT(Cli({"diff", b, a}).Out(), AllOf(HasSubstr("-1,000"), HasSubstr("Growth since")));
  EXPECT_EQ(Cli({"diff", a}).code, 1);
  ASSERT_EQ(Cli({"-f", a, "--top", "0", pid}).code, 0);
  EXPECT_THAT(Cli({"diff", a}).Out(), HasSubstr("+1,000"));

  EXPECT_EQ(Cli({"render", b, "-o", "json"}).Out(), ReadFile(b));
  EXPECT_THAT(Cli({"render", b, "-o", "html"}).Out(),
              AllOf(HasSubstr("id=suspects"), HasSubstr("id=tree"), HasSubstr("id=referrers")));
  EXPECT_THAT(Cli({"render", b, "-o", "collapsed"}).Out(),
              HasSubstr(";[]: Exhaust$Row;data: byte[] 11017600\n"));
  const std::string kept = ReadFile(b);
  EXPECT_EQ(Cli({"render", b, "-o", "html", "-f", b}).code, 1);
  EXPECT_EQ(ReadFile(b), kept);
  EXPECT_EQ(Cli({"render", jvm.folder() / "absent.json"}).code, 3);
}

}  // namespace
}  // namespace heapcensus::test
