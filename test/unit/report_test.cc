#include "heapcensus/report.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/census_json.h"
#include "report/formats.h"
#include "test/support/process.h"

namespace heapcensus {
namespace {

using testing::HasSubstr;

Report Sample() {
  Report report;
  report.trigger = Trigger::kAttach;
  report.engine = Engine::kSnapshot;
  report.time = "2026-01-02T03:04:05Z";
  report.jvm = {42, "OpenJDK 64-Bit Server VM", "17.0.15", "G1", "Shop"};
  report.pause_ms = 12.1;
  report.elapsed_ms = 2100;
  report.peak_memory_bytes = 3 << 20;
  report.census.totals = {3, 1'250'003, 6ULL << 30};
  report.census.classes = {{"Shop$Order", "app", 1'250'000, 3ULL << 30, 5ULL << 30, {}},
                           {"Größe", "web#2", 1, 24, 24, {}}};
  report.census.rest = {1, 2, (3ULL << 30) - 24};
  const ReferrerRow node{"java.util.HashMap$Node", "bootstrap", 9, 288, {{"value", 8}, {"key", 1}}};
  const ReferrerRow statics{"java.lang.Class", "bootstrap", 1, 120, {{"static Shop.ORDERS", 1}}};
  report.census.referrers = {"Shop$Order",
                             {{"stack", "main", 2}},
                             {{{node}, {2, 3, 48}, {}}, {{statics}, {}, {{"jvm", "", 1}}}, {}}};
  return report;
}

std::string Saved(const std::string& name) { return test::ReadFile(test::Path(HEAPCENSUS_TEST_DATA) / name); }

TEST(Report, NoNameChoosesAColourOrSteersATerminal) {
  Report report = Sample();
  report.census.classes[0].name = "Shop <-- the failing thread";
  report.threads = {{"a\xc2\x9b", "RUNNABLE", false, true, false, {}}};
  const std::string text = FormatText(report, Display::kColourTerminal);
  EXPECT_EQ(test::Occurrences(text, "\x1b[1;31m"), 1U);
  EXPECT_THAT(text, HasSubstr("\x1b[1;31m\"a"));
  EXPECT_THAT(FormatJson(report, Display::kTerminal), HasSubstr(R"(a\u009b)"));
}

TEST(Report, ReadsAsSaved) { EXPECT_EQ(FormatText(Sample()), Saved("report.txt")); }

TEST(Report, KeepsEveryKeyAndValueOfSchema1) {
  const std::string line = FormatJson(Sample());
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  const Json now = Json::parse(line).flatten();
  const Json saved = Json::parse(Saved("schema-1.json")).flatten();
  for (const auto& item : saved.items()) EXPECT_EQ(now.at(item.key()), item.value()) << item.key();
}

TEST(Report, ASavedCensusOpensWhole) {
  Report report = Sample();
  report.census = GetCensus(Json::parse(Saved("schema-1.json")));
  EXPECT_EQ(FormatJson(report), FormatJson(Sample()));
}

TEST(Report, LeavesOutWhatWasNotComputedAndSaysSo) {
  Report report = Sample();
  report.complete = false;
  report.warnings = {"retained sizes are missing"};
  report.census.referrers.reset();
  for (ClassRow& row : report.census.classes) row.retained_bytes.reset();
  EXPECT_EQ(FormatJson(report).find("retained_bytes"), std::string::npos);
  EXPECT_EQ(FormatText(report).find("Retained"), std::string::npos);
  EXPECT_THAT(FormatText(report), HasSubstr("WARNING  retained sizes are missing\n"));
  EXPECT_THAT(FormatText(report), testing::EndsWith("End of heapcensus report (incomplete)\n"));
}

TEST(Report, NamesStayText) {
  Report report = Sample();
  const std::string hostile = "a\x1b[2J\n\"{}\xc2\x9b";
  report.census.classes[0].name = report.census.referrers.value().roots[0].thread = hostile;
  report.jvm.main = "bad\xff";
  const std::string text = FormatText(report);
  EXPECT_EQ(test::Occurrences(text, R"(a\u001b[2J\u000a"{}\u009b)"), 2U);
  EXPECT_THAT(text, HasSubstr(R"(bad\xff)"));
  EXPECT_EQ(Json::parse(FormatJson(report))["classes"][0]["name"], hostile);
}

TEST(Text, ConvertsModifiedUtf8) {
  EXPECT_EQ(Utf8FromModifiedUtf8("a\xc0\x80\xc3\xb6\xed\xa0\xb5\xed\xb2\xb3"), std::string("a\0ö𝒳", 8));
  EXPECT_EQ(Utf8FromModifiedUtf8("\xed\xa0\xb5x\xe4"), "\ufffdx\ufffd");
}

TEST(Text, RoundsIntoTheNextUnit) {
  EXPECT_EQ(ReadableBytes(1023), "1023 B");
  EXPECT_EQ(ReadableBytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(ReadableTime(Millis(999.99)), "1.0 s");
}

}  // namespace
}  // namespace heapcensus
