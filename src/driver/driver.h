#pragma once

#include "analysis/live_heap.h"
#include "driver/budget.h"
#include "steps/findings.h"
#include "steps/task.h"

// From a request and a graph to a Report. Nothing here needs a JVM, so the command line can link it.
namespace heapcensus {

/// A report, and what its caller asked for beside it.
struct Answer {
  Report report;
  std::optional<std::vector<ClassRow>> all_rows;  ///< To compare a later report with.
  std::vector<SubjectFinding> subjects;           ///< One for each subject, unless the report was cut down.
  std::optional<WrittenDump> dump = {};
  std::vector<MappedFile> file_holders = {};
};

/// What the request and its trigger call for.
Task TaskOf(const Request& request, Trigger trigger);

/// Keeps the rows of the answer to what `budget` leaves for decoding and formatting them.
void LimitRows(Task& task, const Budget& budget);

/// Analyses a graph in this process. `gauge` has run since before the graph was built. `on_poll` is
/// called often, by one thread at a time.
Attempt AnalyseHere(const HeapMarker& mark, const Task& task, std::vector<Node> subjects, Budget& budget,
                    MemoryGauge& gauge, unsigned threads = 1, const std::function<void()>& on_poll = {});

/// Puts an attempt's findings in the answer, with a warning for what they lack. False if it has none.
/// Throws its failure where no other attempt could do better.
bool Adopt(Attempt attempt, Engine engine, Budget& budget, Answer& answer);

/// Fills in the diagnoses, the pause, the time and the memory.
void FinishReport(const Budget& budget, Report& report);

}  // namespace heapcensus
