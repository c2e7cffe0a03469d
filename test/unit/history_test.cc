#include "agent/core/history.h"

#include <gmock/gmock.h>

#include "report/formats.h"
#include "report/growth.h"

namespace heapcensus {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::shared_ptr<const Request> Armed(const std::string& text) {
  return std::make_shared<Request>(*ParseRequest(text));
}

Report At(const std::string& time, const std::vector<ClassRow>& rows = {}) {
  Report report;
  report.time = time;
  report.census.classes = rows;
  for (const ClassRow& row : rows) {
    report.census.totals.count += row.count;
    report.census.totals.bytes += row.bytes;
  }
  return report;
}

std::string Times(const std::vector<History::Entry>& entries) {
  std::string times;
  for (const History::Entry& entry : entries) times += ParseReport(entry.json).time;
  return times;
}

/// What is written while `times` are added, a bar, and what is left.
std::string AfterReports(History history, const std::string& request, const std::string& times) {
  const auto armed = Armed(request);
  std::string written;
  for (const char time : times) written += Times(history.Add(armed, At({time})));
  written += '|' + Times(history.TakeAll());
  EXPECT_EQ(history.bytes(), 0U);
  return written;
}

TEST(History, FlushLosesNothingAndLruDropsTheOldest) {
  EXPECT_EQ(AfterReports(History(), "cachesize=3", "abc"), "|abc");
  EXPECT_EQ(AfterReports(History(), "cachesize=3", "abcdefg"), "abcdef|g");
  EXPECT_EQ(AfterReports(History(), "cachesize=3,cachereplacement=lru", "abcdefg"), "|efg");
  EXPECT_EQ(AfterReports(History(), "cachesize=-1", "abcdefg"), "|abcdefg");
}

TEST(History, KeepsWithinItsBytes) {
  const std::size_t one = FormatJson(At("a")).size();
  EXPECT_EQ(AfterReports(History(2 * one), "cachesize=-1", "abcde"), "abcd|e");
  EXPECT_EQ(AfterReports(History(2 * one), "cachesize=-1,cachereplacement=lru", "abcde"), "|de");
  EXPECT_EQ(AfterReports(History(one - 1), "cachesize=9,cachereplacement=lru", "ab"), "ab|");
}

TEST(History, OneRequestsLruDropsNoneOfAnothers) {
  History history;
  const auto lru = Armed("cachesize=1,cachereplacement=lru");
  history.Add(Armed("cachesize=5"), At("a"));
  for (const char* time : {"x", "y"}) EXPECT_THAT(history.Add(lru, At(time)), IsEmpty());
  EXPECT_EQ(Times(history.TakeAll()), "ay");
}

std::vector<std::string> Changes(const Report& before, Report now) {
  AddGrowth(BaselineOf(before), BaselineOf(now), {}, now);
  std::vector<std::string> changes;
  for (const ClassRow& row : now.growth.value().classes) {
    const Change change = row.growth.value();
    changes.push_back(row.name + ' ' + std::to_string(change.count) + ' ' + std::to_string(change.bytes) +
                      ' ' + (change.retained_bytes ? std::to_string(*change.retained_bytes) : "?"));
  }
  changes.push_back(std::to_string(now.growth->unknown_classes) + " unknown");
  return changes;
}

TEST(Growth, CoversClassesThatCameAndWent) {
  const Report before =
      At("1", {{"Same", "app", 1, 8, 8, {}}, {"Gone", "app", 2, 16, 32, {}}, {"Grew", "app", 1, 8, 9, {}}});
  const Report now =
      At("2", {{"Same", "app", 1, 8, 8, {}}, {"New", "app", 1, 8, 8, {}}, {"Grew", "app", 9, 72, 99, {}}});
  EXPECT_THAT(Changes(before, now), ElementsAre("Grew 8 64 90", "New 1 8 8", "Gone -2 -16 -32", "0 unknown"));
}

TEST(Growth, NeverTakesARowPastTopForZero) {
  Report before = At("1", {{"A", "app", 1, 8, {}, {}}});
  before.census.totals.count += 5;
  EXPECT_THAT(Changes(before, At("2", {{"A", "app", 2, 16, {}, {}}, {"B", "app", 5, 40, {}, {}}})),
              ElementsAre("A 1 8 ?", "1 unknown"));
}

TEST(Growth, SumsLoadersWhoseNumbersMayHaveChanged) {
  EXPECT_THAT(Changes(At("1", {{"P", "web", 3, 24, 24, {}}}),
                      At("2", {{"P", "web#1", 1, 8, 8, {}}, {"P", "web#2", 3, 24, 24, {}}})),
              ElementsAre("P 1 8 ?", "0 unknown"));
}

TEST(Growth, RefusesToCompareGarbageWithLiveObjects) {
  Report shallow = At("1");
  shallow.shallow = true;
  EXPECT_ANY_THROW(Changes(shallow, At("2")));
}

}  // namespace
}  // namespace heapcensus
