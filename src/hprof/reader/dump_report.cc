#include "hprof/reader/dump_report.h"

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/failure.h"
#include "base/text.h"
#include "graph/class_list.h"
#include "hprof/reader/dump_heap.h"
#include "request/grammar.h"
#include "steps/analyse.h"
#include "steps/class_table.h"

namespace heapcensus::hprof {
namespace {

Attempt CountAll(const DumpHeap& heap, const Task& task) {
  std::vector<Tally> tallies(heap.ClassCount());
  for (Node node = 0; node + 1 < heap.NodeLimit(); ++node) {
    const DumpHeap::Object object = heap.Read(node);
    tallies[object.class_id].Add(object.bytes);
  }
  return {ClassTable(task, ClassesOf(heap), std::move(tallies)).CurrentFindings(), {}};
}

/// HotSpot writes no root for some of what a thread holds, so the leak may be among what looks like garbage.
void AddUnrootedSuspects(Dump& dump, MarkedDump& rooted, Task task, InProcessHost& host,
                         const Progress& progress, Report& report) {
  task.request.format = Format::kText;

  std::optional<MarkedDump> all;
  const Attempt attempt =
      host.Try([&] { Analyse(all.emplace(dump, true, host, progress).Live(), task, host); });
  if (!attempt.findings || !attempt.findings->census.suspects) {
    report.complete = false;
    return report.warnings.push_back("suspects without a root are missing: " + attempt.status.message());
  }
  std::vector<Suspect> found = *attempt.findings->census.suspects;
  std::erase_if(found, [&](const Suspect& each) {
    return each.within || each.native_bytes ||
           rooted.Live().IsLive(rooted.heap().Find(std::stoull(each.path.steps.back().id, nullptr, 16)));
  });
  for (Suspect& each : found) {
    each.is_unrooted = true;
    each.summary +=
        " No root in this dump reaches it, so it may be garbage; or a running method holds it, for which the "
        "JVM wrote no root.";
  }
  std::vector<Suspect>& suspects = report.census.suspects.value();
  // What is known to be live comes first, unless it is the smaller part by far.
  const bool go_first = rooted.Unrooted().bytes > 2 * rooted.Live().total.bytes;
  for (Suspect& each : suspects) {
    if (each.within && go_first) *each.within += found.size();
  }
  suspects.insert(go_first ? suspects.begin() : suspects.end(), found.begin(), found.end());
}

void TellOfLimits(const DumpHeap& heap, Report& report) {
  const Outline& outline = heap.outline();
  const std::vector<std::string> warnings = WarningsAbout(heap);
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
  if (outline.missing_bytes) report.complete = false;
  if (outline.dumps > 1)
    report.notes.push_back(fmt::format("the file has {} dumps, and this is the last", outline.dumps));
  if (!outline.has_values)
    report.notes.emplace_back(
        "this dump has no values, so it tells nothing of cancelled tasks or of memory outside the heap");
  report.notes.emplace_back(
      "a dump has no sizes, so they are worked out from its addresses, and are estimates for Class objects "
      "and the stacks of virtual threads");
  if (!outline.is_ours && !report.shallow)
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

std::vector<std::string> WarningsAbout(const DumpHeap& heap) {
  std::vector<std::string> warnings;
  const Outline& outline = heap.outline();
  if (const std::optional<std::uint64_t> missing = outline.missing_bytes) {
    warnings.push_back(fmt::format(
        "the dump is cut short after {}{}, and lacks {}. Every object in it counts as live, since what holds "
        "it may be missing, and sizes may be too small",
        ReadableBytes(outline.file.size()),
        outline.parts == 0
            ? ""
            : ", with the " + Counted(outline.parts, "part", "parts") + " that the JVM left beside it",
        *missing == 0 ? "its end" : "at least " + ReadableBytes(*missing)));
  }
  if (heap.longest_arrays() > 0)
    warnings.push_back(
        fmt::format("a dump holds at most 4 GiB of an array, so the size of {} is most likely too small",
                    Counted(heap.longest_arrays(), "array", "arrays")));
  if (heap.is_sanitised())
    warnings.emplace_back(
        "this dump has been sanitised: its texts are all zeros. So it is read as a dump without values");
  return warnings;
}

Answer AnalyseDump(Dump& dump, Task task, const Progress& progress) {
  Request& request = task.request;
  if (request.command == Command::kSites)
    throw Failure(StatusCode::kBadRequest,
                  "a dump does not tell where objects were allocated; sites needs a running JVM");
  if (request.command == Command::kMemory)
    throw Failure(StatusCode::kBadRequest,
                  "a dump has only the heap, and memory needs a running JVM; ask the dump for suspects");
  const bool only_stacks = !CountsHeap(request);
  if (only_stacks) {
    request.sort = Sort::kRetained;
    request.top = 0;
  }
  std::atomic<bool> is_read = false;
  Reading reading(dump, request, [&] {
    if (is_read) progress("Analysing", 0);
  });
  Budget& budget = reading.budget;
  InProcessHost& host = *reading.host;
  LimitRows(task, budget);
  MarkedDump marked(dump, dump.with_unrooted, host, progress);
  const DumpHeap& heap = marked.heap();
  is_read = true;

  Answer answer;
  Report& report = answer.report;
  report.command = request.command;
  report.trigger = Trigger::kFile;
  report.shallow = request.shallow;
  report.jvm.main = dump.name;
  if (heap.outline().time_millis != 0)
    report.time = IsoTime(static_cast<std::int64_t>(heap.outline().time_millis / 1000));
  Attempt attempt = request.shallow ? CountAll(heap, task) : host.Try([&] {
    if (request.values && !request.secrets && heap.has_values()) marked.HideSecrets();
    Analyse(marked.Live(), task, host);
  });
  const Status status = attempt.status;
  if (!Adopt(std::move(attempt), Engine::kDump, budget, answer) || (only_stacks && !report.threads))
    ThrowIfFailed(status);
  if (!request.shallow && !dump.with_unrooted && !heap.outline().missing_bytes) {
    report.census.unrooted = RowSum{0, marked.Unrooted().count, marked.Unrooted().bytes};
    if (marked.HasMuchUnrooted()) {
      report.warnings.push_back(
          fmt::format("no root reaches {} of this dump, and the totals leave that out. It may be garbage, or "
                      "held by a running method; --unrooted counts it too",
                      ReadableBytes(marked.Unrooted().bytes)));
      if (report.census.suspects) AddUnrootedSuspects(dump, marked, task, host, progress, report);
    }
  }
  if (dump.with_unrooted)
    report.notes.emplace_back("objects that no root reaches are counted too, though they may be garbage");
  TellOfLimits(heap, report);
  if (!request.classes.empty() &&
      std::ranges::all_of(report.census.classes, [](const ClassRow& row) { return row.count == 0; }) &&
      !report.census.classes.empty())
    report.warnings.emplace_back(
        "a dump does not tell which classes are abstract or implement an interface; for an abstract class "
        "add subclasses, and for an interface name its implementations");
  FinishReport(budget, report);
  if (only_stacks) KeepOnlyStacks(report);
  return answer;
}

}  // namespace heapcensus::hprof
