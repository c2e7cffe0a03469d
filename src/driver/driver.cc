#include "driver/driver.h"

#include <future>
#include <mutex>

#include "base/failure.h"
#include "base/text.h"
#include "findings/analyse.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

class InProcessHost final : public Host {
 public:
  InProcessHost(Budget& budget, MemoryGauge& gauge, const Leeway& leeway, Attempt& attempt)
      : budget_(budget), gauge_(gauge), leeway_(leeway), attempt_(attempt) {}

  unsigned Threads() const override { return leeway_.threads; }
  void Parallel(unsigned threads, const std::function<void(Hand)>& work) override {
    std::vector<std::future<void>> others;
    for (unsigned index = 1; index < threads; ++index)
      others.push_back(std::async(std::launch::async, work, Hand{index, 0}));
    work({0, 0});
    for (std::future<void>& other : others) other.get();
  }

  void Poll() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || Since(last_poll_) < kLeastBetweenPolls) return;
    last_poll_ = Clock::now();
    if (leeway_.on_poll) leeway_.on_poll();
    budget_.CheckTime();
    gauge_.Check();
    if (throttle_) std::this_thread::sleep_until(throttle_->NextStart());
  }
  void NotePeakMemory() override {
    const std::lock_guard lock(mutex_);
    gauge_.Note();
  }
  std::uint64_t SpareBytes() override {
    return budget_.memory_bytes() - std::min(budget_.memory_bytes(), gauge_.UsedBytes());
  }

  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override {
    budget_.RequireMemory(gauge_.UsedBytes() + more_bytes, what);
  }
  void Publish(const Findings& findings) override { attempt_.findings = findings; }

 private:
  static constexpr Millis kLeastBetweenPolls{4};

  std::mutex mutex_;
  Clock::time_point last_poll_;
  Budget& budget_;
  MemoryGauge& gauge_;
  const Leeway& leeway_;
  Attempt& attempt_;
  std::optional<Throttle> throttle_ = budget_.ThrottleFor(CLOCK_THREAD_CPUTIME_ID);
};

}  // namespace

Query QueryOf(const Request& request, Trigger trigger) {
  const bool runs_now = trigger == Trigger::kAttach || trigger == Trigger::kApi ||
                        trigger == Trigger::kSocket || trigger == Trigger::kFile;
  const bool alarm = trigger == Trigger::kOom || trigger == Trigger::kThreshold;
  return {request, !runs_now, alarm || (IsDrawn(FormatOf(request)) && request.command == Command::kHistogram),
          alarm};
}

void LimitRows(Query& query, const Budget& budget) {
  constexpr std::uint64_t kFewestRows = 30;
  budget.RequireLightMemory(2 * kFewestRows * kAnswerBytesPerRow, "even a short report");
  // The other half is for the rows to compare with, and the other sections.
  query.max_rows = budget.light_bytes() / 2 / kAnswerBytesPerRow;
}

Attempt AnalyseHere(const HeapSource& heap, const Query& query, std::vector<Node> subjects, Budget& budget,
                    MemoryGauge& gauge, const Leeway& leeway) {
  Attempt attempt;
  InProcessHost host(budget, gauge, leeway, attempt);
  attempt.status = Guarded([&] { Analyse(heap, query, host, std::move(subjects)); });
  return attempt;
}

bool Adopt(Attempt attempt, Engine engine, Budget& budget, Answer& answer) {
  budget.CheckCancelled();
  const bool only_dumps = answer.report.command == Command::kDump;
  if (attempt.status.code() == StatusCode::kUnknownClass || only_dumps) ThrowIfFailed(attempt.status);
  if (!attempt.findings) return false;
  Findings& findings = *attempt.findings;
  Report& report = answer.report;
  if (!findings.missing.empty()) {
    report.complete = false;
    report.warnings.push_back(
        fmt::format("{} are missing: {}", Listed(findings.missing), attempt.status.message()));
  }
  const std::uint64_t rows = findings.census.classes.size();
  if (findings.rows_cut) {
    report.complete = false;
    report.warnings.push_back(fmt::format("only {} rows are listed: each needs about {}, {}", Grouped(rows),
                                          ReadableBytes(2 * kAnswerBytesPerRow), budget.LightLimitText()));
  }
  budget.SetAsideForAnswer((rows + (findings.all_rows ? findings.all_rows->size() : 0)) * kAnswerBytesPerRow);
  answer.all_rows = std::move(findings.all_rows);
  answer.dump_bytes = findings.dump_bytes;
  answer.subjects = std::move(findings.subjects);
  if (findings.threads) report.threads = std::move(findings.threads);
  report.has_census = true;
  report.engine = engine;
  report.census = std::move(findings.census);
  report.notes.insert(report.notes.end(), findings.notes.begin(), findings.notes.end());
  report.warnings.insert(report.warnings.end(), findings.warnings.begin(), findings.warnings.end());
  return true;
}

void StateCosts(const Budget& budget, Report& report) {
  if (budget.pause_left() < Millis::zero()) {
    report.warnings.emplace_back("the pause was longer than estimated, and went over maxpause");
  }
  report.pause_ms = budget.paused().count();
  report.elapsed_ms = budget.elapsed().count();
  report.peak_memory_bytes = budget.peak_bytes();
}

}  // namespace heapcensus
