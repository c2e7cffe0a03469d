// Saved reports are users' data, and so are the names in them.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/failure.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/saved_reports.h"
#include "test/support/process.h"

namespace heapcensus {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string SavedFile(const std::string& name) {
  return test::ReadFile(test::Path(HEAPCENSUS_TEST_DATA) / name);
}

std::string Read(const std::string& bytes) {
  std::string text;
  const Status status = Guarded([&] {
    for (const Report& report : ReadSavedReports(bytes, "a.json")) text += FormatText(report);
  });
  return status.ok() ? text : status.message();
}

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  ReplaceAll(text, from, to);
  return text;
}

TEST(Saved, EveryReleasedReportOpensWhole) {
  for (const char* name : {"schema-1.json", "schema-1-sections.json"}) {
    const std::string bytes = SavedFile(name);
    const std::vector<std::string_view> lines = Split(bytes, '\n');
    const std::vector<Report> reports = ReadSavedReports(bytes, name);
    ASSERT_EQ(reports.size(), lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i)
      EXPECT_EQ(json::parse(FormatJson(reports[i])), json::parse(lines[i]));
  }
  EXPECT_EQ(Read(SavedFile("schema-1.json")), Saved("report.txt"));
}

TEST(Saved, ReadsTheSameHoweverItWasKept) {
  const std::string line(Trim(SavedFile("schema-1.json")));
  const std::string pretty = json::parse(line).dump(2);  // With its keys sorted, too.
  const auto docker = [](const std::string& text) {
    return json{{"log", text}, {"stream", "stdout"}}.dump() + '\n';
  };
  std::string utf16 = "\xff\xfe";
  for (const char c : json::parse(line).dump(2, ' ', true)) utf16 += {c, '\0'};
  const std::vector<std::string> forms{
      "\xef\xbb\xbf" + line,
      "\n\n" + line + "\r\n\r\n",
      Replaced(pretty, "\n", "\r\n"),
      '[' + pretty + ']',
      utf16,
      "Started {\"unclosed\n{\"level\":\"info\",\"schema\":\"orders\"}\n" + line + "\nbye {x}\n",
      "[pod/shop/app] 2026-01-02T03:04:05.6Z " + line + '\n',
      "2026-01-02T03:04:05.6Z stdout P " + line.substr(0, 99) +
          "\n2026-01-02T03:04:05.7Z stderr F a warning\n" + "2026-01-02T03:04:05.7Z stdout F " +
          line.substr(99) + '\n',
      docker(line.substr(0, 99)) + docker(line.substr(99) + '\n'),
      Replaced(line, "\"totals\"", "\"from a later release\":[1],\"totals\"")};
  for (const std::string& form : forms) EXPECT_EQ(Read(form), SavedFile("report.txt")) << form;
}

TEST(Saved, ADamagedOrForeignFileGivesTheLineAndTheCause) {
  const std::string line = SavedFile("schema-1.json");
  const std::vector<std::pair<std::string, std::string>> cases{
      {line + "\n" + line.substr(0, 300), "line 3: this report cannot be read: it is cut off"},
      {Replaced(line, "\"schema\":1", "\"schema\":2"), "line 1: this report cannot be read: it has schema 2"},
      {Replaced(line, "\"count\":1,", "\"count\":-1,"), "'count' is not a count"},
      {Replaced(line, "\"totals\"", "\"total\""), "'totals' is missing"},
      {Replaced(line, "42,", "42,,"), "not valid JSON"},
      {Replaced(line, "42,", std::string(999, '[') + std::string(999, ']') + ','), "nested over"},
      {SavedFile("report.txt"), "a text report"},
      {"{\"name\":\"left-pad\"}\n", "line 1: no heapcensus report"},
      {"JAVA PROFILE 1.0.2", "a heap dump"},
      {" \n", "is empty"}};
  for (const auto& [bytes, message] : cases) EXPECT_THAT(Read(bytes), HasSubstr(message));
  // Wherever it is cut, and whatever follows, it is never passed over in silence.
  for (std::size_t length = 12; length < line.size() - 1; ++length) {
    EXPECT_THAT(Read(fmt::format("{0}{1}\n{0}", line, line.substr(0, length))), HasSubstr("line 2"))
        << length;
  }
}

/// The saved reports, with `name` for every name in them.
std::vector<Report> WithEveryName(const std::string& name) {
  std::vector<Report> reports;
  const std::string bytes = SavedFile("schema-1-sections.json");
  for (const std::string_view line : Split(bytes, '\n')) {
    json flat = json::parse(line).flatten();
    const json keys = flat;
    for (const auto& item : keys.items()) {
      const bool is_word = item.key() == "/command" || item.key() == "/trigger" || item.key() == "/engine" ||
                           item.key().ends_with("/root") || item.key().ends_with("/kind");
      if (item.value().is_string() && !is_word) flat[item.key()] = name;
    }
    json whole = json::parse(line);
    for (const auto& item : flat.items()) {
      if (item.value().is_string()) whole[json::json_pointer(item.key())] = item.value();
    }
    reports.push_back(ParseReport(whole.dump()));
  }
  return reports;
}

TEST(Formats, NamesStayTextInEach) {
  const std::vector<Report> plain = WithEveryName("plain");
  const std::vector<Report> hostile = WithEveryName("<i>x<script>\"';\n\x1b[2J\\\xe2\x80\xae");
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const std::vector<std::pair<Format, const char*>> marks{
        {Format::kText, "\n"},      {Format::kJson, "\n"},      {Format::kHtml, "<"},
        {Format::kHtml, "\""},      {Format::kHtml, "\n"},      {Format::kCollapsed, ";"},
        {Format::kCollapsed, "\n"}, {Format::kPrometheus, "\n"}};
    for (const auto& [format, mark] : marks) {
      if (!plain[i].has_census && format > Format::kHtml) continue;
      const std::string text = FormatReport(hostile[i], format);
      EXPECT_EQ(test::Occurrences(text, mark), test::Occurrences(FormatReport(plain[i], format), mark))
          << text;
      EXPECT_EQ(text.find('\x1b'), std::string::npos);
    }
  }
  EXPECT_THAT(FormatPrometheus(hostile[0]), HasSubstr(R"(class="<i>x<script>\"';\\u000a\\u001b[2J\\)"));
}

TEST(Formats, CollapsedStacksAddUpToTheHeap) {
  for (const char* name : {"schema-1.json", "schema-1-sections.json"}) {
    const Report report = ReadSavedReports(SavedFile(name), name).at(0);
    const std::string stacks = FormatCollapsed(report);
    std::uint64_t bytes = 0;
    for (const std::string_view line : Split(stacks, '\n'))
      bytes += std::stoull(std::string(line.substr(line.rfind(' '))));
    EXPECT_EQ(bytes, report.census.totals.bytes);
  }
}

TEST(Formats, PrometheusSeriesAreBoundedAndOutlastARestart) {
  Report report;
  report.census.classes = {{"A$$Lambda/0x01", "web#1", 1, 8, 8, {}},
                           {"A$$Lambda/0x02", "web#2", 2, 16, 16, {}}};
  for (int i = 0; i < 500; ++i)
    report.census.classes.push_back({"C" + std::to_string(i), "app", 1, 8, 8, {}});
  const std::string text = FormatPrometheus(report);
  EXPECT_EQ(test::Occurrences(text, "heapcensus_class_bytes{"), 100U);
  EXPECT_THAT(text, HasSubstr("class=\"A$$Lambda\",loader=\"web\"} 24\n"));
  EXPECT_EQ(test::Occurrences(text, "heapcensus_class_retained_bytes{"), 99U);
}

}  // namespace
}  // namespace heapcensus
