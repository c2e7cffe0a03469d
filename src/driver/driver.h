#pragma once

#include "analysis/passes.h"
#include "driver/attempt.h"
#include "driver/memory_gauge.h"
#include "findings/query.h"

// From a request and a graph to a Report. Nothing here needs a JVM, so the command line can link it.
namespace heapcensus {

/// A report, and what its caller asked for beside it.
struct Answer {
  Report report;
  std::optional<std::vector<ClassRow>> all_rows;  ///< To compare a later report with.
  std::vector<SubjectFinding> subjects;           ///< One for each subject, unless the report was cut down.
  std::optional<std::uint64_t> dump_bytes = {};
};

/// What the request and its trigger call for.
Query QueryOf(const Request& request, Trigger trigger);

/// Keeps the rows of the answer to what `budget` leaves for decoding and formatting them.
void LimitRows(Query& query, const Budget& budget);

/// What a process that is no JVM can allow an analysis.
struct Leeway {
  unsigned threads = 1;
  std::function<void()> on_poll = {};  ///< Called often, by one thread at a time.
};

/// Analyses a graph in this process. `gauge` has run since before the graph was built.
Attempt AnalyseHere(const HeapSource& heap, const Query& query, std::vector<Node> subjects, Budget& budget,
                    MemoryGauge& gauge, const Leeway& leeway = {});

/// Puts an attempt's findings in the answer, with a warning for what they lack. False if it has none.
/// Throws its failure where no other attempt could do better.
bool Adopt(Attempt attempt, Engine engine, Budget& budget, Answer& answer);

/// Fills in the pause, the time and the memory.
void StateCosts(const Budget& budget, Report& report);

}  // namespace heapcensus
