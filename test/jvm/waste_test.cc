#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

std::vector<Json> WasteOf(const Json& report, const std::string& field) {
  std::vector<Json> rows;
  std::ranges::copy_if(report.at("waste"), std::back_inserter(rows),
                       [&](const Json& row) { return row["field"] == field; });
  return rows;
}

class Waste : public OnEachJvm {};

TEST_P(Waste, EachRemedyFreesTheStatedBytes) {
  JavaProcess jvm({GetParam(), {"-Xmx512m", "Wasteful"}});
  const Json report = jvm.Ask("waste,top=0");
  EXPECT_THAT(WasteOf(report, "Wasteful$Customer.name"), testing::IsEmpty());
  for (const Json& row : WasteOf(report, "Wasteful.SCANS")) EXPECT_LT(row["bytes"], 100) << row;

  double heap = report["totals"]["bytes"];
  for (const auto& [field, kind] : std::map<std::string, std::string>{{"country", "duplicate_strings"},
                                                                      {"region", "duplicate_strings"},
                                                                      {"tags", "empty_collections"},
                                                                      {"groups", "empty_collections"},
                                                                      {"inbox", "empty_collections"},
                                                                      {"undo", "oversized_collections"},
                                                                      {"options", "oversized_collections"},
                                                                      {"cache", "oversized_collections"},
                                                                      {"note", "oversized_collections"},
                                                                      {"scores", "boxed_numbers"},
                                                                      {"avatar", "duplicate_arrays"},
                                                                      {"buffer", "sparse_arrays"},
                                                                      {"visits", "sparse_arrays"}}) {
    const std::vector<Json> rows = WasteOf(report, "Wasteful$Customer." + field);
    ASSERT_EQ(rows.size(), 1U) << field;
    EXPECT_EQ(rows[0]["kind"], kind) << field;
    EXPECT_EQ(rows[0]["path"]["steps"].back()["field"], field);
    jvm.Converse(field);
    const double before = std::exchange(heap, jvm.Ask("count,class=Wasteful")["totals"]["bytes"]);
    EXPECT_NEAR(rows[0]["bytes"].get<double>(), before - heap, (before - heap) * 0.05) << field;
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, Waste, testing::ValuesIn(EachJdk()), testing::PrintToStringParamName());

TEST(WasteReport, ShowsContentsOnlyWithValuesAndNeverSecrets) {
  const JavaProcess jvm({{}, {"Wasteful"}});
  for (const std::string format : {"text", "json", "html"}) {
    EXPECT_THAT(
        jvm.AskForText("waste,format=" + format),
        AllOf(HasSubstr("18,000 of 20,000 ArrayLists are empty and never used, with room for 100: 7.6 MiB."),
              Not(HasSubstr("Uruguay"))));
    EXPECT_THAT(jvm.AskForText("waste,values,top=0,format=" + format), Not(HasSubstr("hunter2")));
  }
  EXPECT_EQ(WasteOf(jvm.Ask("waste,values"), "Wasteful$Customer.country").at(0)["values"].size(), 3U);
  EXPECT_EQ(jvm.Load("waste,engine=jvmti"), static_cast<int>(StatusCode::kUnavailable));
}

TEST(WasteReport, IsTheSameFromADump) {
  const JavaProcess jvm({{}, {"Wasteful"}});
  const TempDir folder;
  jvm.Attach({"dumpheap", folder / "heap.hprof"});
  const Json live = jvm.Ask("waste,top=12");
  const Json saved =
      Json::parse(Cli({"waste", "--top", "12", "--format", "json", folder / "heap.hprof"}).Out());
  for (std::size_t i = 0; i < 12; ++i) {
    EXPECT_EQ(saved["waste"][i]["field"], live["waste"][i]["field"]);
    EXPECT_NEAR(saved["waste"][i]["bytes"].get<double>(), live["waste"][i]["bytes"].get<double>(), 200);
  }
}

TEST(WasteReport, TellsWhatTheSwitchesOfTheJvmSave) {
  if (!JvmConfig{25}.Home()) GTEST_SKIP() << "JDK 25 is absent";
  const auto report = [](const Words& flags) {
    return JavaProcess({{25, "G1", flags}, {"-Xmx512m", "Wasteful"}}).Ask("waste");
  };
  const Json wide = report({"-XX:-UseCompressedOops"});
  const Json usual = report({});
  const Json compact = report({"-XX:+UseCompactObjectHeaders"});
  const auto expect_saving = [](const Json& before, const Json& after, const char* key) {
    const double saved = before["totals"]["bytes"].get<double>() - after["totals"]["bytes"].get<double>();
    EXPECT_NEAR(before["waste_totals"][key].get<double>(), saved, saved * 0.05) << key;
    EXPECT_FALSE(after["waste_totals"].contains(key));
  };
  expect_saving(wide, usual, "compressed_references_bytes");
  expect_saving(usual, compact, "compact_headers_bytes");
}

}  // namespace

}  // namespace heapcensus::test
