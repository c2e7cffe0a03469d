#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;

class JavaApi : public OnEachJvm {};

TEST_P(JavaApi, AnswersWithNoFlagAndLeavesNothingBehind) {
  const TempDir shared;
  JavaProcess jvm({GetParam(), {"-Xcheck:jni", "-Djava.io.tmpdir=" + shared.path().string(), "ApiUser"}});
  const int item_bytes = GetParam().collector == "Z" ? 24 + 1016 : 16 + 1016;
  const std::vector<std::pair<std::string, std::string>> answers{
      {"count", "100"},
      {"count none", "0"},
      {"count twin", "1"},
      {"retained", std::to_string(100 * item_bytes)},
      {"retained of one", std::to_string(item_bytes)},
      {"retained of new", std::to_string(item_bytes)},
      {"instances", "100 true"},
      {"instances none", "0"},
      {"together", "[100]"},
      {"null", "java.lang.NullPointerException: type"}};
  for (const auto& [call, answer] : answers) EXPECT_EQ(jvm.Converse(call), answer) << call << jvm.Err();
  EXPECT_TRUE(fs::is_empty(shared.path()));

  EXPECT_EQ(jvm.Converse("collectable"),
            "java.lang.AssertionError: the object is still held:|  static ApiUser.HOLDER -> ApiUser$Holder|"
            "    .held -> java.lang.StringBuilder");
  jvm.Converse("soften");
  EXPECT_EQ(jvm.Converse("collectable"), "collectable");

  // No root of an earlier call's is left.
  const Json report = Json::parse(jvm.Converse("referrers,class=ApiUser$Item,depth=1,format=json"));
  EXPECT_EQ(report["trigger"], "api");
  EXPECT_EQ(report["referrers"]["roots"].size(), 0U);
  EXPECT_EQ(report["referrers"]["levels"][0][0]["fields"]["[]"], 100);
  EXPECT_THAT(jvm.Converse("count,class=Größe𝒳"), HasSubstr("code 2: no loaded class matches 'Gr"));
  EXPECT_THAT(jvm.Out(), Not(HasSubstr("WARNING")));
}

TEST(NoGrowth, ACacheThatFillsPassesAndALeakIsNamed) {
  JavaProcess jvm({{}, {"ApiUser"}});
  EXPECT_EQ(jvm.Converse("caches"), "levels off");
  EXPECT_THAT(jvm.Converse("leaks"), AllOf(HasSubstr("AssertionError: the heap grows by about 6"),
                                           HasSubstr("static ApiUser.OTHERS grew by")));
}

INSTANTIATE_TEST_SUITE_P(Jdks, JavaApi, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

TEST(JavaApiLoading, UsesTheAgentWhereThatIsLoadedAndSaysWhyItCannotExtract) {
  const std::string nowhere = "-Dheapcensus.tmpdir=/absent";
  JavaProcess launched({{}, {nowhere, AgentPath("interval=1h"), "ApiUser"}});
  EXPECT_THAT(launched.Converse("status"), HasSubstr("interval=1h"));

  JavaProcess attached({{}, {nowhere, "ApiUser"}});
  EXPECT_THAT(attached.Converse("count"),
              AllOf(HasSubstr("code 5: cannot load"), HasSubstr("-Dheapcensus.tmpdir")));
  ASSERT_EQ(attached.Load("help"), 0);
  attached.Tell("count");
  attached.AwaitOut("\n100\n");
}

TEST(JavaApiLoading, TheJarIsAModuleWithAPom) {
  const std::string jar = JvmConfig().Home().value() / "bin/jar";
  Process module({jar, "--describe-module", "--file", Built("heapcensus.jar")});
  Process contents({jar, "tf", Built("heapcensus.jar")});
  ASSERT_EQ(module.Wait() + contents.Wait(), 0);
  EXPECT_THAT(module.Out(), HasSubstr("heapcensus automatic"));
  EXPECT_THAT(contents.Out(), HasSubstr("META-INF/maven/heapcensus/heapcensus/pom.xml"));
}

TEST(JavaApiExample, PassesUnderJUnit) {
  const TempDir classes;
  const Path bin = JvmConfig().Home().value() / "bin";
  const std::string path = Built("heapcensus.jar") + ":/usr/share/java/junit4.jar:" + classes.path().string();
  Process javac(
      {bin / "javac", "-cp", path, "-d", classes.path(), Source("examples/junit/SessionLeakTest.java")});
  ASSERT_EQ(javac.Wait(), 0) << javac.Err();
  Process junit({bin / "java", "-cp", path, "org.junit.runner.JUnitCore", "SessionLeakTest"});
  EXPECT_EQ(junit.Wait(), 0);
  EXPECT_THAT(junit.Out(), HasSubstr("OK (4 tests)"));
}

class ScalarReplacement : public OnEachJvm {
 protected:
  /// The first walk rebuilds the object for good, so each question gets a JVM of its own.
  std::string Answer(const std::string& loaded_by, const std::string& task) {
    const Words agent = loaded_by == "launch" ? Words{AgentPath("")} : Words{};
    JavaProcess jvm(
        {GetParam(), agent + Words{"-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
                                   "-XX:CompileCommand=dontinline,HotFrame::*",
                                   "-Diterators=" + Built("test/libheap_iterators.so"), "ScalarReplaced"}});
    EXPECT_EQ(RowsNamed(jvm.ClassHistogram()["classes"], "HotFrame$Wrapper").size(), 0U)
        << "not optimised away";
    if (loaded_by == "attach") {
      EXPECT_EQ(jvm.Load("help,file=help.txt"), 0);
    }
    if (!task.starts_with("engine")) return jvm.Converse(task);
    return Json::parse(
               jvm.Converse("count,class=HotFrame$Wrapper,format=json," + task))["classes"][0]["count"]
        .dump();
  }

  /// Older JDKs do not rebuild such objects for JVMTI.
  std::string Expected() { return GetParam().jdk >= 16 ? "1" : "0"; }
};

TEST_P(ScalarReplacement, TheObjectIsCountedAndReturnedHoweverTheAgentCame) {
  for (const char* loaded_by : {"launch", "attach", "jar"}) {
    for (const std::string task : {"count", "instances", "engine=snapshot", "engine=jvmti"}) {
      const bool is_of_snapshot = task == "count" || task == "engine=snapshot";
      EXPECT_EQ(Answer(loaded_by, task), is_of_snapshot ? "1" : Expected()) << task << " by " << loaded_by;
    }
  }
}

TEST_P(ScalarReplacement, EveryHeapIteratorOfJvmtiAgrees) {
  for (const char* function : {"IterateThroughHeap", "FollowReferences", "IterateOverHeap",
                               "IterateOverInstancesOfClass", "IterateOverReachableObjects"}) {
    EXPECT_EQ(Answer("jar", function), Expected()) << function;
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, ScalarReplacement,
                         testing::Values(JvmConfig{11}, JvmConfig{17}, JvmConfig{21}, JvmConfig{25}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heapcensus::test
