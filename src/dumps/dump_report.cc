#include "dumps/dump_report.h"

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/heap_passes.h"
#include "base/failure.h"
#include "base/text.h"
#include "dumps/dump_heap.h"
#include "findings/class_table.h"
#include "request/grammar.h"

namespace heapcensus::dumps {
namespace {

Attempt CountAll(const DumpHeap& heap, const Query& query) {
  std::vector<Tally> tallies(heap.ClassCount());
  for (Node node = 0; node + 1 < heap.NodeLimit(); ++node) {
    const DumpHeap::Object object = heap.Read(node);
    tallies[object.class_id].Add(object.bytes);
  }
  return {ClassTable(query, SourceOf(heap, false).Classes(), std::move(tallies)).CurrentFindings(), {}};
}

void TellOfLimits(const Outline& outline, Report& report) {
  if (const std::optional<std::uint64_t> missing = outline.missing_bytes) {
    report.complete = false;
    report.warnings.insert(
        report.warnings.begin(),
        fmt::format("the dump is cut short after {}, and lacks {}. Every object in it counts as live, since "
                    "what holds it may be missing; sizes are too small, and paths "
                    "may start at 'the JVM itself'",
                    ReadableBytes(outline.file.size()),
                    *missing == 0 ? "its end" : "at least " + ReadableBytes(*missing)));
  }
  if (outline.dumps > 1)
    report.notes.push_back(fmt::format("the file has {} dumps, and this is the last", outline.dumps));
  if (!outline.has_values)
    report.notes.emplace_back(
        "this dump has no values, so it tells nothing of cancelled tasks or of memory outside the heap");
  report.notes.emplace_back(
      "a dump has no sizes, so they are worked out from its addresses, and are estimates for Class objects "
      "and the stacks of virtual threads");
  if (outline.has_values && !report.shallow)
    report.notes.emplace_back(
        "a JVM's dump lacks what only the fields of Class objects, call sites and the locals of parked "
        "virtual threads on JDK 21 hold");
}

/// For a plain `threads`.
void KeepOnlyStacks(Report& report) {
  report.has_census = false;
  report.notes.clear();
  for (ThreadRow& thread : report.threads.value()) {
    thread.retained_bytes.reset();
    thread.thread_locals.clear();
    for (StackFrame& frame : thread.frames) frame.retained_bytes.reset();
  }
}

}  // namespace

Answer AnalyseDump(std::string_view file, const std::string& name, Query query, const Progress& progress) {
  Request& request = query.request;
  if (request.command == Command::kSites)
    throw Failure(StatusCode::kBadRequest,
                  "a dump does not tell where objects were allocated; sites needs a running JVM");
  const bool only_stacks = !CountsHeap(request);
  if (only_stacks) {
    request.sort = Sort::kRetained;
    request.top = 0;
  }
  // Nothing else runs here, so there is nobody to keep waiting.
  request.max_pause = kNoTimeLimit;
  if (request.timeout == Request().timeout) request.timeout = kNoTimeLimit;
  const Cancellation never;
  Budget budget(request, Container(), never);
  budget.SetJvmStopped(true);
  MemoryGauge gauge(budget);
  LimitRows(query, budget);

  std::optional<DumpHeap> heap;
  const Status read = Guarded([&] {
    heap.emplace(file, [&](std::string_view activity, double part) {
      gauge.Check();
      progress(activity, part);
    });
  });
  if (!read.ok()) throw Failure(read.code(), "cannot read {}: {}", name, read.message());

  Answer answer;
  Report& report = answer.report;
  report.command = request.command;
  report.trigger = Trigger::kFile;
  report.shallow = request.shallow;
  report.jvm.main = name;
  if (heap->outline().time_millis != 0)
    report.time = IsoTime(static_cast<std::int64_t>(heap->outline().time_millis / 1000));
  Attempt attempt = request.shallow
                        ? CountAll(*heap, query)
                        : AnalyseHere(SourceOf(*heap, heap->outline().has_values), query, {}, budget, gauge,
                                      {budget.Threads(), [&] { progress("Analysing", 0); }});
  const Status status = attempt.status;
  if (!Adopt(std::move(attempt), Engine::kDump, budget, answer) || (only_stacks && !report.threads))
    ThrowIfFailed(status);
  TellOfLimits(heap->outline(), report);
  StateCosts(budget, report);
  if (only_stacks) KeepOnlyStacks(report);
  return answer;
}

}  // namespace heapcensus::dumps
