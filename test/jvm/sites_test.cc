#include <filesystem>
#include <string>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

class Sites : public OnEachJvm {};

TEST_P(Sites, NameTheQuietLineThatLeaksAndNotTheNoisyOne) {
  JavaProcess jvm({GetParam(), {"-Xmx256m", "-Xcheck:jni", "TwoSites"}});
  const Cli start({"--track", "4k", std::to_string(jvm.pid())});
  ASSERT_EQ(start.code, 0) << start.Err();
  ASSERT_EQ(jvm.Converse(GetParam().jdk >= 21 ? "virtual" : "work"), "done");

  const Json suspects = jvm.Ask("suspects")["suspects"];
  ASSERT_EQ(suspects[0]["owner"], "static TwoSites.LEAKED");
  // The estimates' standard deviations are 1 MB and 1.5 MB. JDK 11 samples such objects too often.
  const Json& allocated = suspects[0]["allocated"];
  EXPECT_THAT(allocated["sites"][0]["at"], HasSubstr("TwoSites.quiet(TwoSites.java:24)"));
  EXPECT_NEAR(allocated["sites"][0]["bytes"].get<double>(), GetParam().jdk == 11 ? 30e6 : 25e6, 6e6);
  EXPECT_THAT(allocated["sites"][1]["at"], HasSubstr("TwoSites.large"));
  EXPECT_NEAR(allocated["sites"][1]["bytes"].get<double>(), 8e6, 4e6);
  EXPECT_EQ(allocated["older_bytes"], 0);
  EXPECT_EQ(suspects[1]["allocated"]["older_bytes"], suspects[1]["retained_bytes"]);
  EXPECT_THAT(jvm.AskForText("sites,top=0"),
              AllOf(HasSubstr("Ticket at TwoSites.quiet"), Not(HasSubstr("Ticket at TwoSites.noisy"))));
  EXPECT_THAT(jvm.Out(), Not(HasSubstr("WARNING")));
}

INSTANTIATE_TEST_SUITE_P(Collectors, Sites,
                         testing::Values(JvmConfig{11, "G1"}, JvmConfig{17, "Serial"}, JvmConfig{17, "Z"},
                                         JvmConfig{21, "Parallel"}, JvmConfig{21, "Shenandoah"},
                                         JvmConfig{25, "G1"}, JvmConfig{25, "Z"}),
                         testing::PrintToStringParamName());

class EqualLines : public OnEachJvm {};

TEST_P(EqualLines, GetEqualSharesWhateverTheThreadsAndSizes) {
  for (const char* way : {"threads", "pool"}) {
    const JavaProcess jvm({GetParam(), {"-Xmx300m", AgentPath("track=64k"), "Tasks", way}});
    const Json report = jvm.Ask("sites,top=0");
    for (const char* method : {"Tasks.first", "Tasks.second"}) {
      double bytes = 0;
      for (const Json& site : report["sites"]["sites"])
        bytes += site["at"].get<std::string>().starts_with(method) ? site["bytes"].get<double>() : 0;
      EXPECT_NEAR(bytes, 32.8e6, 8e6) << way << ' ' << method;  // Five standard deviations.
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, EqualLines, testing::Values(JvmConfig{17}, JvmConfig{21}, JvmConfig{25}),
                         testing::PrintToStringParamName());

TEST(Tracking, ReachesEveryReportAndFormatAndEndsWithStop) {
  JavaProcess jvm({{}, {AgentPath("track=64k"), "TwoSites"}});
  ASSERT_EQ(jvm.Converse("work"), "done");
  for (const std::string request : {"paths,class=Ticket", "objects", "suspects,format=html",
                                    "suspects,engine=jvmti", "sites,format=html"})
    EXPECT_THAT(jvm.AskForText(request), HasSubstr("TwoSites.quiet")) << request;
  WriteFile(jvm.folder() / "profile.gz", jvm.AskForText("sites,format=pprof"));
  Process profile({"gzip", "-dc", jvm.folder() / "profile.gz"});
  EXPECT_EQ(profile.Wait(), 0);
  // Field 12, the period, is 65,536.
  EXPECT_THAT(profile.Out(), AllOf(HasSubstr("TwoSites.quiet"), HasSubstr("\x60\x80\x80\x04")));
  EXPECT_THAT(jvm.AskForText("sites,format=collapsed"),
              HasSubstr(";TwoSites.quiet(TwoSites.java:24);byte[] "));
  EXPECT_EQ(jvm.Ask("status")["status"]["tracking"]["interval_bytes"], 65536);

  EXPECT_EQ(jvm.Converse("guest"), "unloaded");
  EXPECT_THAT(jvm.AskForText("sites"), HasSubstr("at TwoSites.guest("));

  EXPECT_EQ(jvm.Load("stop"), 0);
  EXPECT_FALSE(jvm.Ask("status")["status"].contains("tracking"));
  EXPECT_THAT(Cli({"sites", std::to_string(jvm.pid())}).Err(), HasSubstr("--track 512k"));
  EXPECT_THAT(Cli({"--track", std::to_string(jvm.pid())}).Out(), HasSubstr("a sample every 512.0 KiB"));
}

TEST(Tracking, SaysWhyItCannotStart) {
  const JavaProcess taken({{}, {AgentPath("track"), "TwoSites"}});
  const Path second = taken.folder() / "second.so";
  std::filesystem::copy_file(Built("libheapcensus.so"), second);
  taken.Attach({"load", second, "true", "track"});
  EXPECT_THAT(taken.Err(), HasSubstr("another agent"));

  if (!JvmConfig{8}.Home()) GTEST_SKIP() << "JDK 8 is absent";
  const JavaProcess old({{8}, {"TwoSites"}});
  EXPECT_THAT(Cli({"--track", std::to_string(old.pid())}).Err(), HasSubstr("needs JDK 11"));
}

}  // namespace

}  // namespace heapcensus::test
