// java-fixtures/Shapes.java on every JVM of the matrix, against arithmetic.

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

/// Object sizes, from the JVM's flags alone.
class Sizes {
 public:
  explicit Sizes(const JvmConfig& config) {
    const bool wide = config.collector == "Z" || config.Has("-XX:-UseCompressedOops");
    reference_ = wide ? 8 : 4;
    // Before JDK 15, compressed class pointers needed compressed references.
    if (config.Has("-XX:-UseCompressedClassPointers") || (wide && config.jdk < 15)) header_ = 16;
    if (config.Has("-XX:+UseCompactObjectHeaders")) header_ = 8;
    if (config.Has("-XX:ObjectAlignmentInBytes=16")) alignment_ = 16;
    if (config.Has("-XX:ObjectAlignmentInBytes=32")) alignment_ = 32;
  }

  std::uint64_t Object(std::uint64_t references) const { return Aligned(header_ + references * reference_); }
  std::uint64_t Bytes(std::uint64_t length) const { return Aligned(header_ + 4 + length); }
  std::uint64_t Array(std::uint64_t length) const { return Bytes(length * reference_); }

 private:
  std::uint64_t Aligned(std::uint64_t bytes) const {
    return (bytes + alignment_ - 1) / alignment_ * alignment_;
  }

  std::uint64_t header_ = 12;
  std::uint64_t reference_;
  std::uint64_t alignment_ = 8;
};

struct Expected {
  std::string name;
  std::uint64_t count;
  std::uint64_t each_bytes;
  std::uint64_t more_retained;
};

void ExpectExactRows(const Json& report, const Sizes& size, bool softly_held_are_gone = false) {
  const std::uint64_t box = size.Object(2);
  const std::vector<Expected> rows{
      {"Shapes$Owner", 100, box, 100 * size.Bytes(1024)},
      {"Shapes$Joint", 2, box, size.Bytes(4096)},
      {"Shapes$Left", 1, box, 0},
      {"Shapes$Right", 1, box, 0},
      {"Shapes$Ring", 3, box, size.Bytes(256)},
      {"Shapes$OnlySoft", 2, box, 2 * size.Bytes(128)},
      {"Shapes$AlsoSoftOwner", 1, box, size.Bytes(2048)},
      {"Shapes$FinalizableOwner", 1, box, box + size.Bytes(640)},
      {"Shapes$OnlyFinalizable", 1, box, size.Bytes(64)},
      {"Shapes$OnlyOnStack", 1, box, size.Bytes(960)},
      {"Shapes$BesideReferent", 1, box, 0},
      {"Shapes$InClassValue", 1, box, size.Bytes(320)},
      {"Shapes$Cell[][]", 1, size.Array(2), 2 * size.Array(8) + box},
      {"Shapes$Cell[]", 2, size.Array(8), box},
      {"Shapes$Capturer$$Lambda*", 1, size.Object(1), size.Bytes(512)},
  };
  for (const Expected& expected : rows) {
    if (softly_held_are_gone && expected.name == "Shapes$OnlySoft") {
      EXPECT_EQ(RowsNamed(report["classes"], expected.name).size(), 0U);
      continue;
    }
    const Json row = Row(report, expected.name);
    const std::uint64_t bytes = expected.count * expected.each_bytes;
    // Only its instance keeps a lambda's class alive on some JDKs, and for all that JVMTI shows.
    const bool may_hold_its_class = expected.name.ends_with('*');
    EXPECT_EQ(std::pair(row["count"], row["bytes"]), std::pair(Json(expected.count), Json(bytes))) << row;
    if (may_hold_its_class) {
      EXPECT_GE(row["retained_bytes"], bytes + expected.more_retained) << row;
    } else {
      EXPECT_EQ(row["retained_bytes"], bytes + expected.more_retained) << row;
    }
  }
  for (const char* dead : {"Shapes$OnlyWeak", "Shapes$OnlyPhantom"}) {
    EXPECT_EQ(RowsNamed(report["classes"], dead).size(), 0U) << dead;
  }
  EXPECT_EQ(Row(report, "Größe数据𝒳")["bytes"], size.Object(1));

  const std::vector<Json> twins = RowsNamed(report["classes"], "Twin");
  ASSERT_EQ(twins.size(), 2U);
  EXPECT_EQ(std::pair(twins[0]["count"], twins[1]["count"]), std::pair(Json(5), Json(3)));
  EXPECT_NE(twins[0]["loader"], twins[1]["loader"]);
  EXPECT_EQ(Row(report, "Shapes$Owner")["loader"], "app");
  // The list in which a loader keeps its classes must not seem to retain their statics.
  for (const char* list : {"java.util.Vector", "java.util.ArrayList"}) {
    for (const Json& row : RowsNamed(report["classes"], list))
      EXPECT_LT(row["retained_bytes"], 100 * size.Bytes(1024));
  }
}

void ExpectReferrers(const Json& report) {
  const Json& levels = report["referrers"]["levels"];
  EXPECT_EQ(RowsNamed(levels[0], "Shapes$Owner[]").at(0)["fields"], Json({{"[]", 100}}));
  EXPECT_EQ(RowsNamed(levels[0], "Shapes$NumberedWeak").at(0)["fields"], Json({{"strong", 1}}));
  EXPECT_EQ(RowsNamed(levels[0], "Shapes$NumberedSoft").at(0)["fields"], Json({{"referent", 1}}));
  EXPECT_EQ(RowsNamed(levels[0], "Red\x1b\n\"").at(0)["fields"], Json({{"größe", 1}}));
  EXPECT_EQ(RowsNamed(levels[1], "java.lang.Class").at(0)["fields"].at("static Shapes.OWNERS"), 1);
  EXPECT_EQ(report["referrers"]["roots"],
            Json::array({{{"kind", "stack"}, {"thread", "hölder 数"}, {"count", 1}}}));
}

class Shapes : public OnEachJvm {};

TEST_P(Shapes, AreExactOnBothEngines) {
  const JvmConfig& config = GetParam();
  const JavaProcess jvm({config, {"-Xmx256m", "Shapes"}});
  const Sizes size(config);
  const std::string subjects =
      "top=0,class=Owner,class=BesideReferent,class=OnlySoft,class=Größe*,class=OnlyOnStack,";
  std::vector<Json> reports;
  for (const std::string engine : {"engine=auto", "engine=jvmti"}) {
    SCOPED_TRACE(engine);
    const Json& report = reports.emplace_back(jvm.Ask(subjects + engine));
    const bool snapshot = engine == "engine=auto" && config.CanSnapshot();
    ASSERT_EQ(report["engine"], snapshot ? "snapshot" : "jvmti") << Warnings(report);
    EXPECT_EQ(report["complete"], true);
    EXPECT_EQ(report["warnings"].size(), engine == "engine=auto" && !snapshot ? 1U : 0U) << Warnings(report);
    EXPECT_EQ(report["notes"].dump().find("JVMTI hides") == std::string::npos, snapshot);
    ExpectExactRows(report, size);
    ExpectReferrers(report);
    if (snapshot) {
      EXPECT_EQ(Row(report, "Shapes$CallSiteOwner$$Lambda*")["count"], 1);
    }

    const Json stats = jvm.Ask("stats,class=Left,class=NeverMade,class=Shapes$Capturer$$Lambda*," + engine);
    EXPECT_EQ(Row(stats, "Shapes$Left")["reachable_bytes"], size.Object(2) + size.Bytes(8192));
    EXPECT_EQ(Row(stats, "Shapes$Capturer$$Lambda*")["reachable_bytes"], size.Object(1) + size.Bytes(512));
    EXPECT_EQ(Row(stats, "Shapes$NeverMade")["count"], 0);
  }
  EXPECT_EQ(Row(jvm.Ask("count,class=Owner,shallow"), "Shapes$Owner")["bytes"], 100 * size.Object(2));
  const Json histogram = jvm.ClassHistogram();
  EXPECT_EQ(Row(histogram, "Shapes$Owner")["bytes"], 100 * size.Object(2));
  // After that full collection, in which Shenandoah clears soft references.
  ExpectExactRows(jvm.Ask("top=0"), size, RowsNamed(histogram["classes"], "Shapes$OnlySoft").empty());
  EXPECT_THAT(jvm.Err(), Not(HasSubstr("heapcensus")));
}

TEST_P(Shapes, TotalsAgreeWithTheClassHistogram) {
  const JavaProcess jvm({GetParam(), {"-Xmx512m", "Busy", "100000"}});
  const Json histogram = jvm.ClassHistogram();
  // A full collection may leave filler objects, which the histogram counts.
  ExpectTotalsNear(jvm.Ask("depth=0"), histogram, 0.01);
  ExpectTotalsNear(jvm.Ask("depth=0,engine=jvmti"), histogram, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Matrix, Shapes, testing::ValuesIn(Matrix()), testing::PrintToStringParamName());

class CompiledFrames : public OnEachJvm {};

TEST_P(CompiledFrames, ShowWhatTheyHoldThroughOptimisedAwayObjects) {
  const JavaProcess jvm({GetParam(), {"-Xbatch", "-XX:CompileCommand=dontinline,HotFrame::*", "HotFrame"}});
  ASSERT_EQ(RowsNamed(jvm.ClassHistogram()["classes"], "HotFrame$Wrapper").size(), 0U)
      << "not optimised away";
  const Json report = jvm.Ask("top=0");
  EXPECT_EQ(Row(report, "HotFrame$Payload")["count"], 1);
  if (!GetParam().CanSnapshot()) return;
  EXPECT_THAT(RowsNamed(report["classes"], "HotFrame$Wrapper"), testing::IsEmpty());
  EXPECT_THAT(report["notes"], testing::IsEmpty());
  EXPECT_EQ(Row(jvm.Ask("count,class=HotFrame$Wrapper"), "HotFrame$Wrapper")["count"], 1);
}

INSTANTIATE_TEST_SUITE_P(Jdks, CompiledFrames, testing::ValuesIn(EachJdk()),
                         testing::PrintToStringParamName());

class MovingObjects : public OnEachJvm {};

TEST_P(MovingObjects, AreEachCountedOnce) {
  const JavaProcess jvm({GetParam(),
                         {"-Xmx256m", "-XX:+UnlockDiagnosticVMOptions",
                          "-XX:ShenandoahGCHeuristics=aggressive", "Busy", "50000", "paced"}});
  for (int i = 0; i < 25; ++i) {
    const Json report = jvm.Ask("stats,class=Marker,class=Busy$Session");
    ASSERT_EQ(Warnings(report), "[]");
    EXPECT_EQ(Row(report, "Busy$Session")["count"], 50000);
    EXPECT_EQ(Row(report, "Busy$Marker")["retained_bytes"],
              1000 * (Sizes(GetParam()).Object(1) + Sizes(GetParam()).Bytes(64)));
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, MovingObjects,
                         testing::Values(JvmConfig{17, "Shenandoah"}, JvmConfig{21, "Shenandoah"},
                                         JvmConfig{25, "Shenandoah", {"-XX:+UseCompactObjectHeaders"}}),
                         testing::PrintToStringParamName());

class CheckedJni : public OnEachJvm {};

TEST_P(CheckedJni, FindsNothingToWarnAbout) {
  JavaProcess jvm({GetParam(), {"-Xcheck:jni", AgentPath("engine=jvmti,file=stderr"), "Shapes"}});
  for (const char* request : {"engine=auto", "engine=jvmti", "shallow"})
    EXPECT_EQ(jvm.Ask(request)["complete"], true);
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  EXPECT_EQ(jvm.Out() + jvm.Err(), "ready\n");
}

INSTANTIATE_TEST_SUITE_P(Jdks, CheckedJni,
                         testing::Values(JvmConfig{0}, JvmConfig{8}, JvmConfig{11}, JvmConfig{25}),
                         testing::PrintToStringParamName());

class VirtualThreads : public OnEachJvm {};

TEST_P(VirtualThreads, HoldWhatIsOnTheirStacks) {
  const JavaProcess jvm(
      {GetParam(), {"-XX:-DoEscapeAnalysis", "-Djdk.trackAllThreads=false", "Parked", "1000"}});
  const Sizes size(GetParam());
  const std::uint64_t local_bytes = 1000 * (size.Object(1) + size.Bytes(64));
  for (const std::string engine : {"engine=auto", "engine=jvmti"}) {
    const Json report = jvm.Ask("top=0,class=Parked$Nested," + engine);
    EXPECT_EQ(report["engine"] == "snapshot", engine == "engine=auto" && GetParam().CanSnapshot())
        << Warnings(report);
    EXPECT_EQ(Row(report, "Parked$Local")["retained_bytes"], local_bytes);
    EXPECT_EQ(Row(report, "Parked$Nested")["count"], 1);
    EXPECT_EQ(report["referrers"]["roots"], Json::array({{{"kind", "stack"}, {"count", 1}}}));
    EXPECT_GT(Row(report, "java.lang.VirtualThread")["retained_bytes"],
              local_bytes + Row(report, "jdk.internal.vm.StackChunk")["bytes"].get<std::uint64_t>() * 9 / 10);
  }
}

TEST_P(VirtualThreads, HoldWhatTheirCompiledFramesKeepOrTheReportSaysSo) {
  const JavaProcess jvm({GetParam(), {"-Xbatch", "Parked", "20000"}});
  const Json histogram = jvm.ClassHistogram();
  const Json report = jvm.Ask("top=0,maxpause=none");
  if (!GetParam().CanSnapshot()) {
    EXPECT_THAT(report["notes"].dump(), HasSubstr("some compiled frames hold"));
    EXPECT_GE(Row(report, "jdk.internal.vm.StackChunk")["count"], 20000);
    return;
  }
  EXPECT_EQ(report["notes"], Json::array());
  EXPECT_EQ(Row(report, "Parked$Local")["count"], 20000);
  for (const char* name : {"Parked$Wrapper", "jdk.internal.vm.StackChunk"}) {
    EXPECT_EQ(Row(report, name)["bytes"], Row(histogram, name)["bytes"]) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Jdks, VirtualThreads,
    testing::ValuesIn(ChosenOr({JvmConfig{21}, JvmConfig{21, "Shenandoah"}, JvmConfig{21, "Z"},
                                JvmConfig{25, "Parallel", {"-XX:-UseCompressedOops"}},
                                JvmConfig{25, "Serial", {"-XX:+UseCompactObjectHeaders"}}},
                               21)),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace heapcensus::test
