// Which one, and what is in it.

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

TEST(Objects, TheOneTenantIsFoundByBothEngines) {
  const JavaProcess jvm({{}, {"Verdicts", "tenants", "tenants"}});
  for (const std::string engine : {",engine=auto", ",engine=jvmti"}) {
    const Json objects = jvm.Ask("objects,class=Tenant,top=2" + engine)["objects"];
    ASSERT_EQ(objects.size(), 2U);
    EXPECT_GT(objects[0]["retained_bytes"], 8000 * (16 + 216));
    EXPECT_LT(objects[1]["retained_bytes"], 100);
    EXPECT_EQ(objects[0]["fields"][0]["field"], "pending");
    EXPECT_EQ(objects[0]["path"]["steps"][0]["field"], "static Verdicts.TENANTS");
    EXPECT_EQ(Row(jvm.Ask("stats,class=Tenant" + engine), "Verdicts$Tenant")["largest_retained_bytes"],
              objects[0]["retained_bytes"]);
  }
  EXPECT_THAT(jvm.AskForText("stats,class=Tenant"),
              HasSubstr("One of the 50 instances of Verdicts$Tenant retains"));
  EXPECT_THAT(jvm.AskForText("suspects"), HasSubstr("That is in one of the 50 instances of Verdicts$Tenant"));
  EXPECT_EQ(RowsNamed(jvm.Ask("objects,top=5")["objects"], "java.util.Collections$Sync*").at(0)["entries"],
            8000);
}

TEST(Values, NameTheTenantAndNothingElseHoldsContents) {
  const JavaProcess jvm({{}, {"Verdicts", "tenants", "sessions", "secrets"}});
  for (const std::string command : {"suspects,share=1%", "objects,class=Tenant", "objects,top=100", "tree",
                                    "threads,sort=retained", "histogram"}) {
    for (const std::string format : {"text", "json", "html", "collapsed", "prometheus"}) {
      const std::string request = fmt::format("{},format={}", command, format);
      EXPECT_THAT(jvm.AskForText(request), AllOf(Not(HasSubstr("tenant-")), Not(HasSubstr("session-"))))
          << request;
      const std::string with_values = jvm.AskForText(request + ",values");
      EXPECT_THAT(with_values, Not(HasSubstr("hunter2"))) << request;
      const bool shows =
          (command[0] == 's' || command[0] == 'o') && format != "collapsed" && format != "prometheus";
      EXPECT_EQ(with_values.find("tenant-17") != std::string::npos, shows) << request;
    }
  }
  const std::string text = jvm.AskForText("suspects,values");
  EXPECT_THAT(text, AllOf(HasSubstr("\nValues   "), HasSubstr("Its keys start with \"session-\"")));
  EXPECT_THAT(jvm.AskForText("objects,class=Tenant,top=0,values"),
              HasSubstr("name = \"a \\\"b\\\"\\u001b" + std::string(74, 'x') + "...\""));
}

TEST(Tree, StartsAtAClassAndKeepsToItsDepth) {
  const JavaProcess jvm({{}, {"Verdicts", "tenants", "sessions"}});
  const Json tree = jvm.Ask("tree,class=Tenant,depth=2")["retainers"];
  EXPECT_EQ(std::tuple(tree["name"], tree["count"]), std::tuple("Verdicts$Tenant", 50));
  EXPECT_EQ(tree["children"][0]["field"], "pending");
  EXPECT_FALSE(tree["children"][0]["children"][0].contains("children"));
  EXPECT_THAT(jvm.AskForText("tree"),
              testing::ContainsRegex("20,000 +[0-9.]+ MiB +[0-9.]+% +\\(values\\) -> Verdicts\\$Session"));
}

class ThreadSizes : public OnEachJvm {};

TEST_P(ThreadSizes, AreGivenByFrameAndByThreadLocal) {
  const JavaProcess jvm({GetParam(), {"Classics", "local", "threadlocals"}});
  const Json threads = jvm.Ask("threads,sort=retained")["threads"];
  EXPECT_EQ(threads[0]["name"], "importer");
  const auto frame = std::ranges::max_element(
      threads[0]["frames"], {}, [](const Json& each) { return each.value("retained_bytes", 0); });
  EXPECT_EQ((*frame)["method"], "Classics.importRows");
  EXPECT_NEAR((*frame)["retained_bytes"].get<double>(), threads[0]["retained_bytes"].get<double>(), 5000);
  EXPECT_EQ(threads[1]["thread_locals"][0]["owner"], "static Classics.CONTEXT");
  EXPECT_NEAR(threads[1]["thread_locals"][0]["retained_bytes"].get<double>(), 5000 * 1040, 100'000);
  const Json plain = jvm.Ask("threads");
  EXPECT_FALSE(plain.contains("totals"));

  // The helper reads the frames itself, and must see what the JVM does.
  const auto methods_and_lines = [](const Json& thread) {
    std::vector<std::pair<std::string, int>> frames;
    for (const Json& each : thread["frames"]) {
      if (each["method"].get<std::string>().find("$$Lambda") == std::string::npos)
        frames.emplace_back(each["method"], each.value("line", 0));
    }
    return std::pair(frames, thread["state"]);
  };
  EXPECT_EQ(methods_and_lines(threads[0]), methods_and_lines(RowsNamed(plain["threads"], "importer").at(0)));
}

INSTANTIATE_TEST_SUITE_P(Jdks, ThreadSizes, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

TEST(Groups, PackagesAndLoadersHaveExactRetainedSizes) {
  const JavaProcess jvm({{}, {"Classics", "cache", "loaders"}});
  const Json report = jvm.Ask("group=package,top=0");
  std::uint64_t bytes = 0;
  for (const Json& row : report["groups"]["rows"]) bytes += row["bytes"].get<std::uint64_t>();
  EXPECT_EQ(bytes, report["totals"]["bytes"]);
  EXPECT_GE(RowsNamed(report["groups"]["rows"], "(unnamed package)").at(0)["retained_bytes"],
            20'000 * (16 + 1016) + 5 * (4 << 20));
  const Json loaders = jvm.Ask("group=loader,sort=retained")["groups"]["rows"];
  EXPECT_EQ(RowsNamed(loaders, "Redeployer#*").size(), 5U);
  EXPECT_EQ(jvm.Load("stats,class=Payload,group=loader"), 1);
}

}  // namespace

}  // namespace heapcensus::test
