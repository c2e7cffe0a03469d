#include <atomic>
#include <mutex>

#include "base/failure.h"
#include "base/text.h"
#include "census/planner.h"
#include "census/shutdown.h"
#include "heapcensus/heapcensus.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

struct Shared {
  std::timed_mutex turn;
  std::atomic<bool> stopping = false;
  std::optional<hotspot::Survey> survey;
};

/// Never destroyed, since the JVM's threads run on while the process exits.
Shared& TheShared() {
  static auto* shared = new Shared;
  return *shared;
}

Report Take(JavaVM& vm, const Request& request, Trigger trigger) {
  Validate(request);
  Report report;
  report.command = request.command;
  report.trigger = trigger;
  if (request.command == Command::kHelp) {
    report.help = HelpText();
    return report;
  }

  Shared& shared = TheShared();
  const std::lock_guard turn(shared.turn);
  Budget budget(request, Container(), shared.stopping);
  budget.CheckCancelled();
  const Jvm jvm = AttachedJvm(vm);
  const OwnedEnv env = NewEnv(vm);
  const HeapUsage heap = ReadHeapUsage(jvm, *env);
  // A survey can fail for a passing reason, such as a lack of descriptors, so only a success is kept.
  if (!shared.survey || !shared.survey->plan) shared.survey = hotspot::SurveyJvm(vm);
  budget.SetWalkOverhead(EstimateStackPause(jvm.jni, *env));
  report.time = UtcNow("%Y-%m-%dT%H:%M:%SZ");
  report.jvm = ReadJvmIdentity(*env);
  report.jvm.collector = shared.survey->collector;

  Planner(jvm, *shared.survey, {request, trigger == Trigger::kSignal}, heap, budget).Run(report);
  if (budget.pause_left() < Millis::zero())
    report.warnings.emplace_back("the pause was longer than estimated, and went over maxpause");
  report.pause_ms = budget.paused().count();
  report.elapsed_ms = budget.elapsed().count();
  report.peak_memory_bytes = budget.peak_bytes();
  return report;
}

}  // namespace

Result<Report> TakeCensus(JavaVM& vm, const Request& request, Trigger trigger) {
  return GuardedResult([&] { return Take(vm, request, trigger); });
}

Status Run(JavaVM& vm, const Request& request, Output& output) {
  const Result<Report> report = TakeCensus(vm, request);
  return report.ok() ? WriteReport(*report, FormatOf(request), output) : report.status();
}

void StopCensuses(std::chrono::milliseconds patience) {
  TheShared().stopping = true;
  const std::unique_lock turn(TheShared().turn, patience);
}

}  // namespace heapcensus
