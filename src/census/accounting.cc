#include "census/accounting.h"

#include <algorithm>

#include "request/grammar.h"

namespace heapcensus {
namespace {

/// Divides the heap in use, once the live objects are known. A collection may have come between the outline
/// and the fork.
void DivideHeap(const Report& report, ProcessMemory& process) {
  std::vector<MemoryPart>& parts = process.parts;
  const std::uint64_t used = process.BytesOf("heap_used");
  const std::uint64_t all = used + process.BytesOf("heap_free");
  const std::uint64_t live = std::min(report.census.totals.bytes, all);
  const RegionWaste waste = report.census.region_waste.value_or(RegionWaste{});
  const std::uint64_t lost = std::min(waste.resident_bytes, all - live);
  const std::uint64_t garbage = Minus(used, live + lost);
  parts[0] = {"heap_live", live, report.census.totals.bytes};
  parts[1].bytes = all - live - lost - garbage;
  if (waste.bytes > 0) parts.insert(parts.begin() + 1, {"heap_region_waste", lost, waste.bytes});
  parts.insert(parts.begin() + 1, {"heap_garbage", garbage});
}

}  // namespace

Accounting::Accounting(const Abilities& abilities, Task& task, Report& report) {
  const Request& request = task.request;
  const bool is_saved = request.command == Command::kHistogram && !request.shallow &&
                        FormatOf(request) == Format::kJson && task.trigger != Trigger::kApi;
  if (!WantsDiagnosis(task) && !is_saved) return;
  const hotspot::Survey& survey = abilities.survey;
  const Status status = Guarded([&] {
    if (!survey.memory_map) throw Failure(StatusCode::kUnavailable, "this JVM does not describe its memory");
    native::JvmMemory jvm = survey.memory_map->Now(survey.plan ? &survey.plan->spaces : nullptr);
    if (!survey.plan) jvm.heap_used_bytes = report.memory.value().heap_used_bytes.value_or(0);
    task.outline = &outline_.emplace(std::move(jvm));
  });
  if (request.command == Command::kMemory && request.shallow) ThrowIfFailed(status);
  if (!status.ok() && !is_saved)
    report.notes.push_back("there is no account of the process's memory: " + status.message());
}

void Accounting::Run(const Task& task, JvmEngines& engines, Budget& budget, Answer& answer) {
  Report& report = answer.report;
  const bool is_for_account = outline_ && (task.request.command == Command::kMemory || task.is_alarm);
  const bool counts = task.request.command != Command::kMemory || !task.request.shallow;
  const Status counted = Guarded([&] {
    if (counts) RunAttempts(task, engines, budget, answer);
  });
  if (!is_for_account || counted.code() != StatusCode::kOverBudget) ThrowIfFailed(counted);
  if (!counted.ok()) {
    report.complete = false;
    report.warnings.push_back("the heap's figures are missing: " + counted.message());
  }
  if (!outline_) return;
  const Result<helper::SentAccount> account = GuardedResult([&] { return engines.Account(*outline_); });
  ProcessMemory& process = report.process.emplace(account.ok() ? account->process : outline_->process);
  const std::string note =
      account.ok()
          ? account->note
          : "metaspace, the collector's tables and malloc's large blocks are among what is unexplained: " +
                account.status().message();
  if (!note.empty() && WantsDiagnosis(task)) report.notes.push_back(note);
  if (report.has_census && !report.shallow) DivideHeap(report, process);
  for (MappedFile& file : process.files) {
    if (const auto held = std::ranges::find(answer.file_holders, file.path, &MappedFile::path);
        held != answer.file_holders.end())
      file.holder = held->holder;
  }
}

}  // namespace heapcensus
