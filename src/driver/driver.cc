#include "driver/driver.h"

#include "base/failure.h"
#include "base/text.h"
#include "driver/in_process_host.h"
#include "report/diagnoses.h"
#include "request/grammar.h"
#include "steps/analyse.h"

namespace heapcensus {

Task TaskOf(const Request& request, Trigger trigger) {
  const bool runs_now = trigger == Trigger::kAttach || trigger == Trigger::kApi ||
                        trigger == Trigger::kSocket || trigger == Trigger::kFile;
  const bool alarm = IsAlarm(trigger);
  return {.request = request,
          .class_may_load_later = !runs_now,
          .wants_suspects =
              alarm ||
              (request.command == Command::kMemory && IsDrawn(FormatOf(request)) && !request.shallow) ||
              (IsDrawn(FormatOf(request)) && request.command == Command::kHistogram),
          .is_alarm = alarm,
          .counts_optimised_away = trigger == Trigger::kApi || trigger == Trigger::kEnter ||
                                   trigger == Trigger::kReturn ||
                                   (request.command == Command::kCount && trigger != Trigger::kOom),
          .trigger = trigger};
}

void LimitRows(Task& task, const Budget& budget) {
  constexpr std::uint64_t kFewestRows = 30;
  budget.RequireLightMemory(2 * kFewestRows * kAnswerBytesPerRow, "even a short report");
  // The other half is for the rows to compare with, and the other sections.
  task.max_rows = budget.light_bytes() / 2 / kAnswerBytesPerRow;
}

Attempt AnalyseHere(const HeapMarker& mark, const Task& task, std::vector<Node> subjects, Budget& budget,
                    MemoryGauge& gauge, unsigned threads, const std::function<void()>& on_poll) {
  InProcessHost host(budget, gauge, threads, on_poll);
  return host.Try([&] { Analyse(*mark(host), task, host, std::move(subjects)); });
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
  answer.dump = findings.dump;
  answer.file_holders = std::move(findings.file_holders);
  answer.subjects = std::move(findings.subjects);
  if (findings.threads) report.threads = std::move(findings.threads);
  report.has_census = true;
  report.engine = engine;
  report.census = std::move(findings.census);
  report.notes.insert(report.notes.end(), findings.notes.begin(), findings.notes.end());
  report.warnings.insert(report.warnings.end(), findings.warnings.begin(), findings.warnings.end());
  return true;
}

void FinishReport(const Budget& budget, Report& report) {
  AddDiagnoses(report);
  if (budget.pause_left() < Millis::zero()) {
    report.warnings.emplace_back("the pause was longer than estimated, and went over maxpause");
  }
  report.pause_ms = budget.paused().count();
  report.elapsed_ms = budget.elapsed().count();
  report.peak_memory_bytes = budget.peak_bytes();
}

}  // namespace heapcensus
