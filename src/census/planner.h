#pragma once

#include "analysis/class_table.h"
#include "analysis/outcome.h"
#include "census/inquiry.h"
#include "heapcensus/report.h"
#include "hotspot/survey.h"
#include "jvmti/jvm_facts.h"
#include "system/budget.h"

namespace heapcensus {

/// Makes the best report that the JVM and the budgets allow. It steps down from the snapshot engine to the
/// jvmti engine to a shallow histogram, and throws a Failure where not even that fits.
class Planner {
 public:
  Planner(Jvm jvm, const hotspot::Survey& survey, Question question, HeapUsage heap, Budget& budget);

  /// Fills in the census, the engine, and what is to be said about them.
  void Run(Answer& answer);

 private:
  bool TrySnapshot(Answer& answer);
  bool TryGraph(Answer& answer);
  void FinishShallow(Answer& answer);

  /// True if the outcome gives a report. Throws where no other way would do better.
  bool Accept(Outcome outcome, Engine engine, Answer& answer);
  void TakeShallow();
  void RequireRoomForGraph(std::uint64_t objects) const;
  Millis ShallowPause(std::uint64_t objects) const;
  const AddressSource* addresses() const;

  Jvm jvm_;
  const hotspot::Survey& survey_;
  Question question_;
  HeapUsage heap_;
  Budget& budget_;
  Status last_failure_;
  std::optional<Findings> shallow_;
};

}  // namespace heapcensus
