// Heap dumps, out and in.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

using Figures = std::map<std::string, std::vector<Json>>;

/// Of the fixtures' own classes, but for the lambdas, whose names differ.
Figures OwnFigures(const Json& report, const std::set<std::string>& left_out = {}) {
  Figures figures;
  for (const Json& row : report["classes"]) {
    const std::string name = row["name"];
    if ((!name.starts_with("Shapes$") && name != "Größe数据𝒳") ||
        name.find("$$Lambda") != std::string::npos || left_out.contains(name))
      continue;
    figures[name] = {row["count"], row["bytes"]};
    // That one retains its Class object, whose size and caches a dump does not have.
    if (name.starts_with("Shapes$")) figures[name].push_back(row["retained_bytes"]);
  }
  return figures;
}

Json Read(const Words& arguments) {
  const Cli cli(arguments + Words{"-o", "json"});
  if (cli.code != 0) throw std::runtime_error(cli.Err());
  return Json::parse(cli.Out());
}

std::string DumpOf(const JavaProcess& jvm, const std::string& name, const Words& more = {}) {
  const Cli cli(Words{"dump", "-f", jvm.folder() / name, std::to_string(jvm.pid())} + more);
  EXPECT_EQ(cli.code, 0) << cli.Err();
  return jvm.folder() / name;
}

std::string JvmsDumpOf(const JavaProcess& jvm, const std::string& name = "jvm.hprof") {
  jvm.Attach({"jcmd", "GC.heap_dump " + jvm.folder() / name});
  return jvm.folder() / name;
}

class Dumps : public OnEachJvm {};

TEST_P(Dumps, OursAndTheJvmsAgreeWithTheLiveReport) {
  const JavaProcess jvm({GetParam(), {"-Xmx256m", "Shapes"}});
  const Json live = jvm.Ask("top=0");
  ASSERT_GT(OwnFigures(live).size(), 12U);
  const Json ours = Read({"--top", "0", DumpOf(jvm, "ours.hprof.gz")});
  EXPECT_EQ(OwnFigures(ours), OwnFigures(live));
  EXPECT_NEAR(ours["totals"]["count"].get<double>(), live["totals"]["count"].get<double>(),
              live["totals"]["count"].get<double>() / 50);

  // The JVM collects first, and leaves out what only Class objects and call sites hold.
  const Json theirs = Read({"--top", "0", JvmsDumpOf(jvm)});
  const std::set<std::string> hidden{"Shapes$InClassValue", "Shapes$OnlyFinalizable"};
  EXPECT_EQ(OwnFigures(theirs, hidden), OwnFigures(jvm.Ask("top=0"), hidden));
  EXPECT_THAT(theirs["notes"].dump(), HasSubstr("fields of Class objects"));
}

INSTANTIATE_TEST_SUITE_P(Layouts, Dumps,
                         testing::Values(JvmConfig{8, "Parallel"},
                                         JvmConfig{8, "G1", {"-XX:-UseCompressedOops"}},
                                         JvmConfig{11, "Serial", {"-XX:ObjectAlignmentInBytes=32"}},
                                         JvmConfig{17, "G1"}, JvmConfig{17, "G1", {"-XX:-UseCompressedOops"}},
                                         JvmConfig{21, "Parallel", {"-XX:-UseCompressedClassPointers"}},
                                         JvmConfig{21, "Shenandoah"}, JvmConfig{25, "Z"},
                                         JvmConfig{25, "Serial", {"-XX:-UseCompressedClassPointers"}},
                                         JvmConfig{25, "G1", {"-XX:+UseCompactObjectHeaders"}},
                                         JvmConfig{25,
                                                   "G1",
                                                   {"-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops",
                                                    "-XX:ObjectAlignmentInBytes=16"}}),
                         testing::PrintToStringParamName());

TEST(DumpFiles, HoldContentsOnlyWithValuesAndGiveTheSameVerdicts) {
  JavaProcess jvm({{}, {"Verdicts", "sessions", "tenants", "render"}});
  const std::string plain = DumpOf(jvm, "plain.hprof");
  EXPECT_EQ(std::filesystem::status(plain).permissions(), std::filesystem::perms(0600));
  EXPECT_THAT(ReadFile(plain),
              AllOf(Not(HasSubstr("tenant-17")), Not(HasSubstr("hunter2")), HasSubstr("pool-1-thread-7")));
  const Json live = jvm.Ask("suspects")["suspects"];
  const std::string whole = DumpOf(jvm, "whole.hprof", {"--values"});
  for (const std::string& path : {plain, whole, JvmsDumpOf(jvm)}) {
    const Json suspects = Read({"suspects", path})["suspects"];
    for (const char* key : {"owner", "retained_bytes", "entries"})
      EXPECT_EQ(suspects[0][key], live[0][key]) << path;
    EXPECT_EQ(suspects[1]["owner"], "static Verdicts.RENDER") << path;
    EXPECT_EQ(
        Cli({"objects", "--class", "Tenant", "--values", path}).Out().find("tenant-17") != std::string::npos,
        path != plain);
    EXPECT_THAT(Cli({"threads", path}).Out(), HasSubstr("at Console.serve(Console.java:"));
  }
  ASSERT_EQ(jvm.Converse("tenants"), "done");
  EXPECT_EQ(Read({"diff", plain, DumpOf(jvm, "later.hprof.gz")})["growth"]["fields"][0]["field"],
            "Verdicts$Tenant.pending");
  EXPECT_THAT(Cli({"gc", plain}).Err(), HasSubstr("needs a running JVM"));
}

TEST(DumpFiles, VisualVmFindsInOursWhatItFindsInTheJvms) {
  const JavaProcess jvm({{}, {"Shop", "20000"}});
  const auto retained = [](const std::string& path) {
    Process analysis({JvmConfig().Home().value() / "bin/java", "-cp",
                      "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar",
                      Source("bench/VisualVmRetained.java"), path, "Shop$Order"});
    EXPECT_EQ(analysis.Wait(), 0) << analysis.Err();
    return std::stoull(analysis.Out());
  };
  const std::uint64_t ours = retained(DumpOf(jvm, "ours.hprof", {"--values"}));
  EXPECT_EQ(ours, retained(JvmsDumpOf(jvm)));
  EXPECT_EQ(ours, retained(DumpOf(jvm, "plain.hprof")));
  EXPECT_EQ(ours, Row(jvm.Ask("stats,class=Shop$Order"), "Shop$Order")["retained_bytes"]);
}

TEST(DumpFiles, OneThatIsCutGivesWhatItHasAndADamagedOneItsOffset) {
  const JavaProcess jvm({{}, {"Verdicts", "sessions"}});
  std::string bytes = ReadFile(JvmsDumpOf(jvm));
  const std::string path = jvm.folder() / "broken.hprof";
  WriteFile(path, bytes.substr(0, bytes.size() * 2 / 3));
  const Json cut = Read({"count", "--class", "Verdicts$Session", path});
  EXPECT_THAT(Warnings(cut), HasSubstr("cut short after"));
  EXPECT_EQ(cut["classes"], Read({"count", "--class", "Verdicts$Session", "--shallow", path})["classes"]);
  EXPECT_GT(cut["classes"][0]["count"], 5000);

  bytes[31] = 0x77;
  WriteFile(path, bytes);
  const Cli damaged({path});
  EXPECT_EQ(damaged.code, 1);
  EXPECT_THAT(damaged.Err(), HasSubstr("damaged at offset 31: no record has the tag 0x77"));
}

TEST(DumpFiles, AFullDiskOrAClosedPipeLeavesNoFileAndTheJvmUnharmed) {
  JavaProcess jvm({{}, {"Verdicts", "sessions"}});
  const std::string pid = std::to_string(jvm.pid());
  const TempDir folder;
  const Cli full({"dump", "-f", folder / "heap.hprof", pid}, {"prlimit", "--fsize=1000000"});
  EXPECT_EQ(full.code, 3);
  EXPECT_THAT(full.Err(), HasSubstr("free some space"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_EQ(jvm.Load("dump,file:/dev/full"), 3);
  EXPECT_EQ(jvm.Load("dump"), 1);

  Process closed({"sh", "-c", Built("heapcensus") + " dump -f - " + pid + " | head -c 18"});
  closed.Wait();
  EXPECT_EQ(closed.Out(), "JAVA PROFILE 1.0.2");
  EXPECT_THAT(closed.Err(), HasSubstr("its reader has gone"));
  Process piped(
      {"sh", "-c", fmt::format("{0} dump -f - {1} | gzip -1 | {0} suspects -", Built("heapcensus"), pid)});
  EXPECT_EQ(piped.Wait(), 0) << piped.Err();
  EXPECT_THAT(piped.Out(), HasSubstr("Verdicts$Manager.sessions holds"));

  // Nobody reads this pipe.
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const Descriptor idle(open((folder / "pipe").c_str(), O_RDWR | O_CLOEXEC));
  WaitUntil("no helper", [&] { return jvm.Children().empty(); });
  Process stuck({Built("heapcensus"), "dump", "-f", folder / "pipe", pid});
  WaitUntil("a helper", [&] { return !jvm.Children().empty(); });
  stuck.Signal(SIGINT);
  EXPECT_EQ(stuck.Wait(), 130);
  WaitUntil("the helper's end", [&] { return jvm.Children().empty(); });
  EXPECT_EQ(jvm.Converse("gc"), "done");
  EXPECT_THAT(Cli({"dump", "--engine", "jvmti", "-f", folder / "heap.hprof", pid}).Err(),
              HasSubstr("jcmd PID GC.heap_dump"));
}

TEST(DumpFiles, OneIsWrittenBesideTheOutOfMemoryReport) {
  for (const Words& flags : {Words{"-XX:+ExitOnOutOfMemoryError"}, Words{}}) {
    JavaProcess jvm(
        {{}, flags + Words{"-Xmx96m", AgentPath("dump,oom,file=heap-%p.hprof.gz"), "Hoard", "hashmap"}});
    jvm.Tell("go");
    EXPECT_EQ(jvm.Wait(), flags.empty() ? 1 : 3);
    EXPECT_THAT(jvm.Out(), testing::ContainsRegex(
                               "Verdict: Live objects fill the heap: [^\n]* static Hoard.LEAK holds"));
    EXPECT_EQ(
        Read({"suspects", jvm.folder() / fmt::format("heap-{}.hprof.gz", jvm.pid())})["suspects"][0]["owner"],
        "static Hoard.LEAK");
  }
}

}  // namespace

}  // namespace heapcensus::test
