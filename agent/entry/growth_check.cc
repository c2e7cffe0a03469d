#include "agent/entry/growth_check.h"

#include "base/failure.h"
#include "base/text.h"
#include "report/document.h"
#include "report/growth.h"

namespace heapcensus::agent {
namespace {

// A bounded cache passes if it fills within these.
constexpr std::uint64_t kMostRepeats = 1 << 17;
constexpr std::chrono::seconds kLongestWork{10};
// Work that leaks only now and then must have had its chance.
constexpr std::uint64_t kFewestRepeats = 256;

struct Round {
  std::uint64_t repeats;
  Baseline after;
  std::int64_t growth_bytes;
  std::vector<FieldRow> fields;
};

Answer CountLive(TaskRunner& runner) {
  Request request;
  request.format = Format::kJson;
  request.depth = request.top = 0;
  request.max_pause = kNoTimeLimit;
  Answer answer = runner.Run(TaskOf(request, Trigger::kApi), runner.stopping());
  if (!answer.report.complete) throw Failure(StatusCode::kOverBudget, "{}", answer.report.warnings.back());
  return answer;
}

/// A leak grows twice as much in each round. What a JVM loads and links as it warms up grows less each time.
bool GrowsSteadily(const std::vector<Round>& rounds) {
  const auto last = rounds.rbegin();
  return rounds.size() > 3 && last[2].growth_bytes > 0 &&
         last[1].growth_bytes * 4 > last[2].growth_bytes * 5 &&
         last[0].growth_bytes * 4 > last[1].growth_bytes * 5 &&
         last[0].growth_bytes >= static_cast<std::int64_t>(last[0].repeats);
}

}  // namespace

std::optional<std::string> FindSteadyGrowth(TaskRunner& runner, const std::function<void()>& work) {
  std::vector<Round> rounds;
  Millis worked{};
  for (std::uint64_t repeats = 1;; repeats *= 2) {
    const Clock::time_point start = Clock::now();
    for (std::uint64_t i = 0; i < repeats; ++i) work();
    worked += Since(start);
    // Quick work needs no count after each of its first rounds.
    if (repeats < kFewestRepeats / 8 && worked < Millis(100)) continue;
    Report report = CountLive(runner).report;
    Baseline now = BaselineOf(report);
    AddGrowth(rounds.empty() ? now : rounds.back().after, now, Request(), report);
    Growth& growth = report.growth.value();
    rounds.push_back({repeats, std::move(now), growth.totals.bytes, growth.fields});
    const std::uint64_t limit = report.memory.value_or(Memory{}).heap_limit_bytes.value_or(0);
    const bool is_heap_short =
        report.census.totals.bytes +
                3 * static_cast<std::uint64_t>(std::max<std::int64_t>(growth.totals.bytes, 0)) >
            limit / 2 &&
        growth.totals.bytes > 1 << 20;
    const bool is_last =
        repeats >= kMostRepeats || (rounds.size() > 3 && (worked > kLongestWork || is_heap_short));
    if (rounds.size() > 1 && growth.totals.bytes < static_cast<std::int64_t>(repeats) &&
        (repeats >= kFewestRepeats || worked > kLongestWork))
      return std::nullopt;
    if (!is_last) continue;
    if (!GrowsSteadily(rounds)) return std::nullopt;
    const std::vector<FieldRow>& before = rounds.rbegin()[1].fields;
    std::erase_if(growth.fields, [&](const FieldRow& row) {
      return !before.empty() && std::ranges::count(before, row.field, &FieldRow::field) == 0;
    });
    growth.memory.clear();
    growth.classes.resize(std::min<std::size_t>(growth.classes.size(), 5));
    Section section = GrowthSection(growth);
    section.title =
        fmt::format("the heap grows by about {} each time, and did not level off in {} runs. In the last {}:",
                    ReadableBytes(static_cast<std::uint64_t>(growth.totals.bytes) / repeats),
                    Grouped(2 * repeats - 1), Grouped(repeats));
    return FormatText(section);
  }
}

}  // namespace heapcensus::agent
