#include <csignal>
#include <filesystem>

#include "test/jvm/matchers.h"
#include "test/support/cgroup.h"

namespace heapcensus::test {
namespace {

std::string DumpOfStore(const JavaProcess& jvm) {
  jvm.Attach({"jcmd", "GC.heap_dump " + jvm.folder() / "store.hprof"});
  return jvm.folder() / "store.hprof";
}

TEST(Inside, EveryRecipeInTheManualGivesItsAnswer) {
  const JavaProcess jvm({{}, {"Store"}});
  const std::string dump = DumpOfStore(jvm);
  const Words expected{"OPEN,3960",
                       "Lisbon,4200,",
                       "Store$RushOrder,60,",
                       ",user9@example.com",
                       "Lisbon,8",
                       "static Store.ORDERS -> java.util.HashMap",
                       "db.password,(masked)\nregion,eu-west",
                       "bytes\ntenant-3,",
                       "invoice,400\nwebhook,3600",
                       "java.lang.ref.WeakReference,referent",
                       "Store$Job,4008,",
                       "\n3000\n",
                       "\nmain,",
                       "hours,int",
                       "\nthread,"};
  const std::string manual = ReadFile(Source("docs/sql.md"));
  ASSERT_EQ(Occurrences(manual, "```sql"), expected.size());
  std::size_t at = 0;
  for (const std::string& answer : expected) {
    at = manual.find("```sql", at) + 7;
    const std::string sql = manual.substr(at, manual.find("```", at) - at);
    const Cli query({"query", "--values", "-o", "csv", sql, dump});
    EXPECT_THAT(query.Out(), HasSubstr(answer)) << sql << query.Err();
  }
}

TEST(Inside, AnIdentifierLeadsFromAReportToItsObjectAndOn) {
  const JavaProcess jvm({{}, {"Store"}});
  const std::string dump = DumpOfStore(jvm);
  const Json suspect = Json::parse(Cli({"suspects", "-o", "json", dump}).Out())["suspects"][0];
  const Json page = Json::parse(Cli({"inspect", "-o", "json", suspect["id"], dump}).Out());
  EXPECT_EQ(page["retained_bytes"], suspect["retained_bytes"]);
  EXPECT_EQ(page["path"]["steps"][0]["field"], "static Store.TENANTS");
  EXPECT_THAT(Cli({"inspect", "--values", "--page", "2", page["dominator"]["id"], dump}).Out(),
              HasSubstr("Entries: 31 to 60 of 4,000"));
  EXPECT_THAT(Cli({"inspect", "Store", dump}).Out(),
              testing::ContainsRegex("ORDERS -> java.util.HashMap 0x[0-9a-f]+ with 6,000 entries"));
  const std::string thread =
      Cli({"query", "-o", "csv", "SELECT _id FROM threads WHERE name = 'main'", dump}).Out().substr(4);
  EXPECT_THAT(Cli({"inspect", thread.substr(0, thread.size() - 1), dump}).Out(),
              testing::ContainsRegex("at Store.main[^\n]*\n[^\n]*local -> java.lang.String\\[\\]"));
  EXPECT_THAT(Cli({"inspect", "0x10", dump}).Err(), HasSubstr("has no object 0x10"));
}

TEST(Inside, AJvmIsDumpedFirstAndNothingStaysBehind) {
  const JavaProcess jvm({{}, {"Store"}});
  const std::string pid = std::to_string(jvm.pid());
  const TempDir folder;
  const Words here{"env", "TMPDIR=" + folder.path().string(), "XDG_CACHE_HOME=" + folder.path().string()};
  const std::string sql = "SELECT value FROM entries(static('Store.SETTINGS'))";
  EXPECT_THAT(Cli({"query", sql, pid}, here).Out(), AllOf(HasSubstr("0x"), Not(HasSubstr("eu-west"))));
  EXPECT_THAT(Cli({"query", "--values", sql, pid}, here).Out(),
              AllOf(HasSubstr("eu-west"), HasSubstr("(masked)"), Not(HasSubstr("hunter"))));
  EXPECT_THAT(Cli({"query", "--values", "--secrets", sql, pid}, here).Out(), HasSubstr("hunter10"));

  Process explorer(here + Words{Built("heapcensus"), "explore", pid});
  explorer.AwaitOut("http://127.0.0.1:");
  WaitUntil("the helper's end", [&] { return jvm.Children().empty(); });
  explorer.Signal(SIGINT);
  EXPECT_EQ(explorer.Wait(), 130);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_THAT(Cli({"query", sql, pid}, {"env", "TMPDIR=/absent"}).Err(), HasSubstr("set TMPDIR"));
}

TEST(Inside, AQueryInAFullPodIsRefusedAndKillsNothing) {
  const Cgroup memory("memory");
  if (!memory.exists()) GTEST_SKIP() << "needs a cgroup v1 memory controller";
  JavaProcess jvm({{}, {"Store"}, memory.Enter()});
  memory.LeaveFree(120);
  const std::string pid = std::to_string(jvm.pid());
  EXPECT_THAT(Cli({"query", "SELECT count(*) FROM \"Store$Job\"", pid}, memory.Enter()).Out(),
              HasSubstr("4008"));
  const Cli huge({"query", "SELECT a._id, b._id FROM objects a, objects b ORDER BY 2", pid, "--top", "0"},
                 memory.Enter());
  EXPECT_EQ(huge.code, 4) << huge.Err();
  EXPECT_EQ(memory.Kills(), 0U);
  EXPECT_EQ(jvm.Converse("alive"), "done");
}

}  // namespace

}  // namespace heapcensus::test
