// The tests on every JVM of the matrix cover ZGC's usual way, the copy.

#include <string>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

void ExpectBusysMarkers(const Json& report) {
  EXPECT_EQ(report["engine"], "snapshot") << Warnings(report);
  EXPECT_EQ(Row(report, "Busy$Marker")["count"], 1000);
  EXPECT_GT(Row(report, "Busy$Marker")["retained_bytes"], 1000 * 64);
}

class Zgc : public OnEachJvm {};

TEST_P(Zgc, IsReadByCopyAndInPlaceWhileItMovesObjects) {
  const JavaProcess jvm({GetParam(),
                         {"-Xmx256m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+ZStressRelocateInPlace",
                          "-XX:ZCollectionInterval=0.05", "Busy", "20000", "paced", "unload"}});
  for (int round = 0; round < 3; ++round) {
    ExpectBusysMarkers(jvm.Ask("top=0"));
    const Json in_place = jvm.Ask("top=0,maxmemory=14m,maxpause=60s,class=Marker,stats");
    ExpectBusysMarkers(in_place);
    EXPECT_THAT(in_place["notes"].dump(), HasSubstr("no room for a copy"));
  }
}

INSTANTIATE_TEST_SUITE_P(Kinds, Zgc,
                         testing::Values(JvmConfig{17, "Z"}, JvmConfig{21, "Z", {"-XX:+ZGenerational"}},
                                         JvmConfig{25, "Z"}),
                         testing::PrintToStringParamName());

TEST(PrivateHeap, LeavesNoSharedHeapAndIsRefusedWhereItIsNotSafe) {
  if (!JvmConfig{25}.Home() || !JvmConfig{17}.Home()) GTEST_SKIP() << "JDK 17 or 25 is absent";
  const Words busy{"-Xmx256m", AgentPath("privateheap"), "Busy", "20000", "paced", "collect"};
  const auto is_shared = [](const JavaProcess& jvm) {
    return ReadFile("/proc/" + std::to_string(jvm.pid()) + "/maps").find("memfd:java_heap") !=
           std::string::npos;
  };
  const JavaProcess jvm({{25, "Z"}, busy});
  ExpectBusysMarkers(jvm.Ask("top=0"));
  EXPECT_FALSE(is_shared(jvm));
  EXPECT_EQ(jvm.Load("privateheap"), static_cast<int>(StatusCode::kUnavailable));

  const JavaProcess limited({{25, "Z"}, busy, {"prlimit", "--data=100000000000"}});
  EXPECT_THAT(limited.Err(), HasSubstr("ulimit -d"));
  EXPECT_TRUE(is_shared(limited));
  const JavaProcess one_generation({{17, "Z"}, busy});
  EXPECT_THAT(one_generation.Err(), HasSubstr("generational ZGC only"));
  ExpectBusysMarkers(one_generation.Ask("top=0"));
}

}  // namespace

}  // namespace heapcensus::test
