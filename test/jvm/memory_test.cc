#include <regex>

#include "test/jvm/matchers.h"
#include "test/support/cgroup.h"

namespace heapcensus::test {
namespace {

constexpr double kMi = 1 << 20;

double PartOf(const Json& report, const std::string& kind, const char* key = "bytes") {
  for (const Json& part : report.at("process").at("parts")) {
    if (part["kind"] == kind) return part.at(key);
  }
  return 0;
}

double OwnedBy(const Json& report, const std::string& kind, const std::string& name) {
  double bytes = 0;
  for (const Json& owner : report.at("native_owners")) {
    if (owner["kind"] == kind && owner["owner"].get<std::string>().find(name) != std::string::npos)
      bytes += owner["bytes"].get<double>();
  }
  return bytes;
}

double NumberAfter(const std::string& text, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(pattern + R"(\s*(\d+))")))
    throw std::runtime_error("no " + pattern + " in " + text);
  return std::stod(match[match.size() - 1]);
}

/// The setting that the first diagnosis names.
std::string SettingIn(const Json& report) {
  const std::string remedy = report.at("diagnoses")[0]["remedy"];
  std::smatch match;
  if (!std::regex_search(remedy, match, std::regex(R"((-X|MALLOC_)[\w:=]+)")))
    throw std::runtime_error("no setting in " + remedy);
  return match[0];
}

std::string DiagnosisOf(const Json& report) { return report.at("diagnoses").at(0)["kind"]; }

void ExpectToAddUp(const Json& report, const JavaProcess& jvm) {
  double sum = 0;
  for (const Json& part : report.at("process").at("parts")) sum += part["bytes"].get<double>();
  EXPECT_EQ(sum, report["process"]["resident_bytes"]);
  // The JVM runs on, and formats the report.
  EXPECT_NEAR(sum, NumberAfter(ReadFile("/proc/" + std::to_string(jvm.pid()) + "/status"), "VmRSS:") * 1024,
              sum * 0.02 + 3 * kMi);
}

class Accounts : public OnEachJvm {};

TEST_P(Accounts, AddUpAndAgreeWithTheJvmsOwnTracking) {
  JavaProcess jvm({GetParam(),
                   {"-Xms400m", "-Xmx400m", "-XX:NativeMemoryTracking=summary", "-XX:TieredStopAtLevel=1",
                    "Outside", "pages", "churn"}});
  const Json report = jvm.Ask("memory");
  ExpectToAddUp(report, jvm);
  if (!GetParam().CanSnapshot()) {
    EXPECT_THAT(report["notes"].dump(), HasSubstr("among what is unexplained"));
    return;
  }
  EXPECT_LT(PartOf(report, "unexplained"), report["process"]["resident_bytes"].get<double>() / 100)
      << report["process"];
  const std::string tracked = jvm.Attach({"jcmd", "VM.native_memory summary"});
  const auto mapped = [&](const std::string& part) {
    return NumberAfter(tracked, "- +" + part + R"( \([^-]*?mmap: reserved=\d+KB, committed=)") * 1024;
  };
  const auto of_classes = [&](const std::string& part) {
    return tracked.find(part) == std::string::npos
               ? 0
               : NumberAfter(tracked, part + R"([^=]*=\d+KB, committed=)") * 1024;
  };
  EXPECT_NEAR(PartOf(report, "metaspace", "used_bytes"),
              GetParam().jdk == 8 ? mapped("Class") : of_classes("Metadata:") + of_classes("Class space:"),
              kMi);
  EXPECT_LE(PartOf(report, "code_cache"), mapped("Code"));
  EXPECT_GT(PartOf(report, "code_cache"), 0);
  EXPECT_NEAR(report["process"]["heap_committed_bytes"].get<double>(), mapped("Java Heap"), 10 * kMi);
  EXPECT_NEAR(OwnedBy(report, "java", "Outside$Page.address"), 2500 * 40'032, kMi);
  EXPECT_EQ(OwnedBy(report, "none", ""), 0);
}

// The JVM's tracking keeps records of its reservations, which the account would find too.
TEST_P(Accounts, ExplainNearlyAllWithoutTheJvmsTracking) {
  if (!GetParam().CanSnapshot()) GTEST_SKIP() << "the jvmti engine knows fewer parts";
  const JavaProcess jvm({GetParam(), {"-Xms400m", "-Xmx400m", "-XX:+AlwaysPreTouch", "Outside"}});
  const Json report = jvm.Ask("memory");
  EXPECT_LT(PartOf(report, "unexplained"), report["process"]["resident_bytes"].get<double>() / 100)
      << report["process"];
}

INSTANTIATE_TEST_SUITE_P(Matrix, Accounts, testing::ValuesIn(Matrix()), testing::PrintToStringParamName());

class NativeOwners : public OnEachJvm {};

void ExpectOwners(JavaProcess& jvm) {
  for (const char* way : {"streams", "table", "dropped", "buffers", "dead-streams", "dead-pages"})
    ASSERT_EQ(jvm.Converse(way), "done");
  const Json report = jvm.Ask("memory");
  // jemalloc rounds sizes up by as much as a quarter.
  const auto near = [](double bytes) { return AllOf(testing::Ge(bytes * 0.97), testing::Le(bytes * 1.27)); };
  EXPECT_THAT(OwnedBy(report, "java", "java.util.zip.Deflater."), near(1000 * 268'000));
  EXPECT_THAT(OwnedBy(report, "java", "static Outside.table[]"), near(1000 * 24'000));
  EXPECT_THAT(OwnedBy(report, "java", "DirectByteBuffer.address"), near(60 * kMi));
  EXPECT_THAT(OwnedBy(report, "cleaner", "Deflater"), near(200 * 268'000));
  EXPECT_THAT(OwnedBy(report, "none", "blocks of"), near(2000 * 56'000));
  EXPECT_THAT(OwnedBy(report, "none", "dead Outside$Page.address"), near(500 * 40'000));
  EXPECT_EQ(DiagnosisOf(report), "outside_heap");
  EXPECT_EQ(jvm.Ask("suspects")["suspects"][0]["owner"], "static Outside.STREAMS");
}

const Words kNoCollection{"-Xms1g", "-Xmx1g", "-Xmn600m", "Outside"};

TEST_P(NativeOwners, AreNamedLiveDeadOrGone) {
  if (GetParam().collector == "Z") GTEST_SKIP() << "it collects the dead objects whenever it likes";
  JavaProcess jvm({GetParam(), kNoCollection});
  ExpectOwners(jvm);
}

INSTANTIATE_TEST_SUITE_P(Jdks, NativeOwners, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

struct RealLibrary {
  std::string name;
  std::string jar;
  std::string owner;
};

std::ostream& operator<<(std::ostream& out, const RealLibrary& library) { return out << library.name; }

class RealLibraries : public testing::TestWithParam<RealLibrary> {};

TEST_P(RealLibraries, OwnersAgreeWithARecordingAllocator) {
  const auto& [name, jar, owner] = GetParam();
  if (jar.empty()) GTEST_SKIP() << "scripts/test-platforms rocksdb fetches its jar";
  const std::string recorder = Built("test/librecording_malloc.so");
  JavaProcess jvm({{},
                   {"-cp", Built("fixtures") + ':' + jar, "Libraries", name, recorder},
                   {"env", "LD_PRELOAD=" + recorder}});
  const double kept = std::stod(jvm.Converse("keep"));
  const Json before = jvm.Ask("memory");
  EXPECT_EQ(OwnedBy(before, "none", ""), 0);
  const double dropped = std::stod(jvm.Converse("drop"));
  const Json after = jvm.Ask("memory");
  const double named = OwnedBy(before, "java", owner) / kept;
  const double leaked = OwnedBy(after, "none", "") / dropped;
  std::printf("%s: %.3f of the kept bytes are named, and %.3f of the dropped are called leaked\n",
              name.c_str(), named, leaked);
  EXPECT_THAT(named, AllOf(testing::Gt(0.9), testing::Lt(1.03)));
  // A leak's size is a lower bound.
  EXPECT_THAT(leaked, AllOf(testing::Gt(0.4), testing::Lt(1.03)));
}

INSTANTIATE_TEST_SUITE_P(
    Native, RealLibraries,
    testing::Values(RealLibrary{"sqlite", "/usr/share/java/sqlite-jdbc.jar", "NativeDB.pointer"},
                    RealLibrary{"zstd", "/usr/share/java/zstd-jni.jar", "ZstdOutputStreamNoFinalizer.stream"},
                    RealLibrary{
                        "rocksdb",
                        std::getenv("HEAPCENSUS_ROCKSDB") != nullptr ? std::getenv("HEAPCENSUS_ROCKSDB") : "",
                        "RocksIterator.nativeHandle_"}),
    testing::PrintToStringParamName());

TEST(OtherAllocators, JemallocsBlocksHaveTheSameOwners) {
  JavaProcess jvm({{}, kNoCollection, {"env", "LD_PRELOAD=libjemalloc.so.2"}});
  ASSERT_EQ(jvm.Ask("memory,shallow")["process"]["allocator"], "jemalloc");
  ExpectOwners(jvm);
}

TEST(OtherAllocators, TheEndOfOneOfJemallocsBlocksDoesNotHoldTheNext) {
  const JavaProcess jvm({{}, {"Outside", "ends"}, {"env", "LD_PRELOAD=libjemalloc.so.2"}});
  const Json report = jvm.Ask("memory");
  EXPECT_NEAR(OwnedBy(report, "java", "Outside.table"), 3000 * 8192, kMi);
  EXPECT_NEAR(OwnedBy(report, "none", "blocks of 8.0 KiB"), 3000 * 8192, kMi);
}

TEST(OtherAllocators, TcmallocAndTheJvmtiEngineGetWhatCanBeKnown) {
  const JavaProcess jvm({{}, {"Outside", "pages"}, {"env", "LD_PRELOAD=libtcmalloc_minimal.so.4"}});
  for (const char* request : {"memory", "memory,engine=jvmti"}) {
    const Json report = jvm.Ask(request);
    ExpectToAddUp(report, jvm);
    EXPECT_FALSE(report.contains("native_owners"));
    EXPECT_THAT(report["notes"].dump(), HasSubstr("among what is unexplained"));
    EXPECT_GT(PartOf(report, "heap_live"), 0);
    EXPECT_EQ(DiagnosisOf(report), "outside_heap");
  }
}

TEST(Diagnoses, FreedMemoryInArenasIsNoLeakAndTheSettingCuresIt) {
  const JavaProcess jvm({{}, {"-Xmx64m", "Outside", "bursts"}, {"env", "MALLOC_ARENA_MAX=64"}});
  const Json report = jvm.Ask("suspects");
  ASSERT_EQ(DiagnosisOf(report), "malloc_free");
  const JavaProcess cured({{}, {"-Xmx64m", "Outside", "bursts"}, {"env", SettingIn(report)}});
  EXPECT_EQ(DiagnosisOf(cured.Ask("suspects")), "healthy");
  if (jvm.Attach({"jcmd", "System.trim_native_heap"}).find("Unknown") != std::string::npos) return;
  EXPECT_NEAR(PartOf(report, "malloc_free") - PartOf(jvm.Ask("memory"), "malloc_free"),
              report["process"]["trim_bytes"].get<double>(), 5 * kMi);
}

TEST(Diagnoses, RegionsThatAreWastedAndTheSizeThatHelps) {
  const Words launch{"-Xmx256m", AgentPath("file=oom.json"), "-XX:+HeapDumpOnOutOfMemoryError",
                     "-XX:HeapDumpPath=oom.hprof", "Outside"};
  JavaProcess jvm({{}, launch});
  jvm.Tell("tiles");
  const Json report = AwaitReports(jvm.folder() / "oom.json", 1)[0];
  ASSERT_EQ(DiagnosisOf(report), "region_waste");
  EXPECT_EQ(report["diagnoses"].size(), 1U);
  EXPECT_EQ(report["region_waste"]["holder"], "static Outside.TILES");
  EXPECT_THAT(Cli({"suspects", jvm.folder() / "oom.hprof"}).Out(),
              HasSubstr(report["diagnoses"][0]["remedy"].get<std::string>()));
  EXPECT_THAT(Cli({"waste", jvm.folder() / "oom.hprof"}).Out(), HasSubstr("have whole regions of 1.0 MiB"));
  EXPECT_EQ(JavaProcess({{}, Words{SettingIn(report)} + launch}).Converse("tiles"), "done");
}

TEST(Diagnoses, OneLargeAllocationIsNotTheLargestHoldersFault) {
  JavaProcess jvm({{}, {"-Xmx256m", AgentPath("file=oom.txt"), "Outside"}});
  jvm.Tell("frame");
  jvm.AwaitOut("out of memory");
  EXPECT_THAT(ReadFile(jvm.folder() / "oom.txt"),
              testing::ContainsRegex("Verdict: One allocation at Outside.readFrame\\(Outside.java:[0-9]+\\) "
                                     "was too large[^\n]*\n\nEnd of"));
}

TEST(Diagnoses, NameWhatDominatesOrIsFull) {
  const auto first = [](const Words& arguments) {
    return JavaProcess({{}, Words{"-Xmx96m"} + arguments}).Ask("memory").at("diagnoses").at(0).dump();
  };
  EXPECT_THAT(first({"Outside", "file"}),
              AllOf(HasSubstr("outside_heap"), HasSubstr("index.bin"), HasSubstr("static Outside.index")));
  EXPECT_THAT(first({"-Xint", "Outside", "threads"}), HasSubstr("\"threads\""));
  EXPECT_THAT(first({"-XX:MaxDirectMemorySize=1g", "Outside", "writers"}),
              HasSubstr("jdk.nio.maxCachedBufferSize=262144"));
  EXPECT_THAT(first({"-Djdk.nio.maxCachedBufferSize=262144", "Outside", "writers"}),
              Not(HasSubstr("outside_heap")));
  // It is filled in steps, since a JVM whose code cache is quite full may fail to link a lambda.
  JavaProcess compiling({{},
                         {"-Xmx96m", "-Xcomp", "-XX:TieredStopAtLevel=3", "-XX:CompileCommand=quiet",
                          "-XX:CompileCommand=compileonly,Made*::*", "-XX:ReservedCodeCacheSize=3m",
                          "-XX:-UseCodeCacheFlushing", "Hoard", "classes"}});
  EXPECT_NE(DiagnosisOf(compiling.Ask("memory")), "code_cache");
  WaitUntil("a diagnosis of the code cache", [&] {
    compiling.Converse("add 150");
    return DiagnosisOf(compiling.Ask("memory")) == "code_cache";
  });
}

TEST(Diagnoses, RealServersAtEaseAreHealthyAndNobodyIsAccused) {
  for (const char* name : {"TomcatShop", "JettyShop", "Broker"}) {
    Launch launch = Server(name);
    launch.arguments = Words{"-Xmx2g"} + launch.arguments;
    const JavaProcess jvm(launch);
    const Json report = jvm.Ask("memory");
    EXPECT_EQ(DiagnosisOf(report), "healthy") << name;
    EXPECT_LT(PartOf(report, "unexplained"), report["process"]["resident_bytes"].get<double>() / 100) << name;
    EXPECT_EQ(OwnedBy(report, "none", ""), 0) << name;
    EXPECT_LT(OwnedBy(report, "java", "") - OwnedBy(report, "java", "java.nio.") -
                  OwnedBy(report, "java", "java.util.zip."),
              kMi)
        << report["native_owners"];
  }
}

TEST(Containers, AHeapThatCannotFitIsToldBeforeTheKillAndTheSizeGivenSurvives) {
  const Cgroup memory("memory");
  if (!memory.exists()) GTEST_SKIP() << "there is no memory controller";
  memory.Set("memory.limit_in_bytes", 400 << 20);
  const Words program{"-XX:+UseSerialGC", "-XX:-UseG1GC", "Outside", "pages"};
  Json report;
  {
    const JavaProcess jvm(
        {{}, Words{"-Xmx360m", AgentPath("container=20%,file=early.json")} + program, memory.Enter()});
    const std::vector<Json> reports = AwaitReports(jvm.folder() / "early.json", 2);
    EXPECT_EQ(reports[0]["trigger"], "container");
    EXPECT_TRUE(reports[0].contains("process") && reports[1].contains("suspects"));
    report = jvm.Ask("memory");
  }
  ASSERT_EQ(DiagnosisOf(report), "heap_too_large");
  double charged = 0;
  for (const Json& part : report["process"]["container"]["parts"]) charged += part["bytes"].get<double>();
  EXPECT_EQ(charged, report["process"]["container"]["charged_bytes"]);
  JavaProcess cured(
      {{},
       Words{SettingIn(report), "-Xms" + SettingIn(report).substr(4), "-XX:+AlwaysPreTouch"} + program,
       memory.Enter()});
  EXPECT_EQ(cured.Converse("churn"), "done");
  EXPECT_EQ(memory.Kills(), 0U);
}

TEST(Containers, DirectMemoryNearItsMaximumIsReported) {
  JavaProcess jvm(
      {{},
       {"-XX:MaxDirectMemorySize=64m", AgentPath("container=90%,file=direct.json"), "Outside", "buffers"}});
  const Json report = AwaitReports(jvm.folder() / "direct.json", 2)[1];
  EXPECT_THAT(report["cause"], HasSubstr("direct buffers take"));
  EXPECT_THAT(report["diagnoses"][0].dump(),
              AllOf(HasSubstr("MaxDirectMemorySize"), HasSubstr("static Outside.KEPT")));
}

TEST(Account, IsInEveryFormatAndLeadsADiff) {
  JavaProcess jvm({{}, {"-Xmx64m", "Outside"}});
  const std::string pid = std::to_string(jvm.pid());
  for (const char* file : {"a.json", "b.json"}) {
    ASSERT_EQ(Cli({"memory", "-f", jvm.folder() / file, pid}).code, 0);
    ASSERT_EQ(jvm.Converse("pages"), "done");
  }
  EXPECT_THAT(Cli({"diff", jvm.folder() / "a.json", jvm.folder() / "b.json"}).Out(),
              AllOf(HasSubstr("grew most is malloc: in use, by 9"), HasSubstr("Outside$Page.address")));
  EXPECT_THAT(Cli({"memory", "-o", "prometheus", pid}).Out(),
              AllOf(HasSubstr("kind=\"malloc_in_use\"}"), HasSubstr("kind=\"outside_heap\"} 1")));
  EXPECT_THAT(Cli({"memory", "-o", "html", pid}).Out(), HasSubstr("data-kind=\"malloc_in_use\""));
}

}  // namespace

}  // namespace heapcensus::test
