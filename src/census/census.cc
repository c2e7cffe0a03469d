#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "base/failure.h"
#include "base/text.h"
#include "census/inquiry.h"
#include "census/planner.h"
#include "jvmti/live_instances.h"
#include "jvmti/thread_dump.h"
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

thread_local bool inquiring = false;

struct Inquiring {
  Inquiring() { inquiring = true; }
  Inquiring(Inquiring&&) = delete;
  ~Inquiring() { inquiring = false; }
};

std::string Collect(Jvm jvm) {
  const OwnedEnv env = NewEnv(jvm.vm);
  const HeapUsage before = ReadHeapUsage(jvm, *env);
  const Clock::time_point start = Clock::now();
  Check(env->ForceGarbageCollection(), "ForceGarbageCollection");
  return fmt::format("The collection took {}. The heap in use went from {} to {}.",
                     ReadableTime(Since(start)), ReadableBytes(before.used_bytes),
                     ReadableBytes(ReadHeapUsage(jvm, *env).used_bytes));
}

void CountHeap(Jvm jvm, const Question& question, Budget& budget, Answer& answer) {
  Shared& shared = TheShared();
  Report& report = answer.report;
  const OwnedEnv env = NewEnv(jvm.vm);
  const HeapUsage heap = ReadHeapUsage(jvm, *env);
  // A survey can fail for a passing reason, such as a lack of descriptors, so only a success is kept.
  if (!shared.survey || !shared.survey->plan) shared.survey = hotspot::SurveyJvm(jvm.vm);
  budget.SetWalkOverhead(EstimateStackPause(jvm.jni, *env));
  report.has_census = true;
  report.jvm.collector = shared.survey->collector;

  Planner(jvm, *shared.survey, question, heap, budget).Run(answer);

  if (budget.pause_left() < Millis::zero()) {
    report.warnings.emplace_back("the pause was longer than estimated, and went over maxpause");
  }
  report.pause_ms = budget.paused().count();
  report.elapsed_ms = budget.elapsed().count();
  report.peak_memory_bytes = budget.peak_bytes();
}

}  // namespace

Question QuestionOf(const Request& request, Trigger trigger) {
  const bool runs_now =
      trigger == Trigger::kAttach || trigger == Trigger::kApi || trigger == Trigger::kSocket;
  const bool alarm = trigger == Trigger::kOom || trigger == Trigger::kThreshold;
  return {request, !runs_now,
          alarm || (IsDrawn(FormatOf(request)) && request.command == Command::kHistogram)};
}

Report BareReport(JavaVM& vm, Command command, Trigger trigger) {
  Report report;
  report.command = command;
  report.trigger = trigger;
  report.has_census = false;
  report.time = IsoTimeNow();
  report.jvm = ReadJvmIdentity(*NewEnv(vm));
  return report;
}

Answer Inquire(JavaVM& vm, const Question& question, Trigger trigger,
               const std::function<bool()>& abandoned) {
  const Request& request = question.request;
  // Subjects take the place of class=.
  if (question.subjects.empty()) Validate(request);
  Answer answer;
  if (request.command == Command::kHelp) {
    answer.report.command = request.command;
    answer.report.trigger = trigger;
    answer.report.help = HelpText();
    return answer;
  }
  if (SpecOf(request.command).kind == CommandKind::kAgent) {
    throw Failure(StatusCode::kBadRequest, "{} steers the agent, and is no census; send it to the agent",
                  SpecOf(request.command).name);
  }

  Shared& shared = TheShared();
  const std::lock_guard turn(shared.turn);
  const Inquiring mark;
  Budget budget(request, Container(), shared.stopping);
  budget.AbandonIf(abandoned);
  budget.CheckCancelled();
  const Jvm jvm = AttachedJvm(vm);
  answer.report = BareReport(vm, request.command, trigger);
  if (request.command == Command::kThreads) {
    answer.report.threads = DumpThreads(jvm, nullptr);
  } else if (request.command == Command::kGc) {
    answer.report.message = Collect(jvm);
  } else {
    CountHeap(jvm, question, budget, answer);
  }
  return answer;
}

jobjectArray InstancesOf(JavaVM& vm, jclass type) {
  Request request;
  request.engine = Engine::kJvmti;
  const std::lock_guard turn(TheShared().turn);
  const Inquiring mark;
  Budget budget(request, Container(), TheShared().stopping);
  budget.CheckCancelled();
  return LiveInstances(AttachedJvm(vm), type, budget);
}

bool IsInquiring() { return inquiring; }

Result<Report> TakeCensus(JavaVM& vm, const Request& request, Trigger trigger) {
  return GuardedResult([&] { return Inquire(vm, QuestionOf(request, trigger), trigger).report; });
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
