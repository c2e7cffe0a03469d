#pragma once

#include <gmock/gmock.h>

#include "test/support/java_process.h"

namespace heapcensus::test {

using testing::HasSubstr;
using testing::Not;

inline const std::string kLastLine = "End of heapcensus report";

inline std::string Warnings(const Json& report) { return report.at("warnings").dump(); }

inline void ExpectTotalsNear(const Json& report, const Json& reference, double share) {
  for (const char* key : {"count", "bytes"}) {
    const double expected = reference.at("totals").at(key);
    EXPECT_NEAR(report.at("totals").at(key).get<double>(), expected, expected * share)
        << key << " by " << report.at("engine");
  }
}

/// A test that runs for each of several JVMs, and is skipped for those that are not installed.
class OnEachJvm : public testing::TestWithParam<JvmConfig> {
 protected:
  void SetUp() override {
    if (!GetParam().Home())
      GTEST_SKIP() << "JDK " << GetParam().jdk << " is absent; scripts/install-jdks adds it";
  }
};

}  // namespace heapcensus::test
