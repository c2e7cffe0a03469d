#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "test/support/java_process.h"

namespace heapcensus::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline const std::string kLastLine = "End of heapcensus report";

inline std::string Warnings(const Json& report) { return report.at("warnings").dump(); }

/// The whole lines of JSON in a text.
inline std::vector<Json> ReportsIn(const std::string& text) {
  std::vector<Json> reports;
  std::istringstream lines(text.substr(0, text.rfind('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('{')) reports.push_back(Json::parse(line));
  }
  return reports;
}

inline std::vector<Json> AwaitReports(const std::string& path, std::size_t count) {
  WaitUntil("reports in " + path, [&] { return Occurrences(ReadFile(path), "\n") >= count; });
  return ReportsIn(ReadFile(path));
}

/// The command line, run to its end.
struct Cli : Process {
  explicit Cli(const Words& arguments, const Words& prefix = {})
      : Process(Words{"env", "XDG_CACHE_HOME=" + Built("test/cache")} + prefix + Words{Built("heapcensus")} +
                arguments),
        code(Wait()) {}
  int code;
};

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
