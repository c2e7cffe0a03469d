#pragma once

#include <functional>

#include "analysis/question.h"
#include "analysis/supervisor.h"
#include "heapcensus/heapcensus.h"

namespace heapcensus {

// TakeCensus as the agent and the Java API need it. These throw a Failure.

struct Answer {
  Report report;
  std::vector<ClassRow> all_rows;        ///< If the question wants them.
  std::vector<SubjectFinding> subjects;  ///< One for each subject, unless the report was cut down.
};

/// What the request and its trigger call for.
Question QuestionOf(const Request& request, Trigger trigger);

/// `abandoned` is asked every few milliseconds, and may be empty.
Answer Inquire(JavaVM& vm, const Question& question, Trigger trigger,
               const std::function<bool()>& abandoned = {});

/// The live instances of exactly `type`, in a new Object[].
jobjectArray InstancesOf(JavaVM& vm, jclass type);

/// A report with its header and nothing else.
Report BareReport(JavaVM& vm, Command command, Trigger trigger);

/// Whether this thread is inside Inquire. Its own allocations and calls must set off no trigger.
bool IsInquiring();

/// Cancels the running census and refuses later ones. Waits up to `patience` for the running one to end
/// its helper process.
void StopCensuses(std::chrono::milliseconds patience);

}  // namespace heapcensus
