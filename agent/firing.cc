#include "agent/firing.h"

#include "agent/commands.h"
#include "agent/delivery.h"
#include "agent/records.h"
#include "agent/worker.h"
#include "census/inquiry.h"
#include "jvmti/thread_dump.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

/// There may be no later chance for these, so they are never cached, and nothing cancels them but a timeout.
bool IsLastWord(Trigger trigger) { return trigger == Trigger::kOom || trigger == Trigger::kExit; }

Answer Ask(Jvm jvm, const Request& request, const Occasion& occasion) {
  Question question = QuestionOf(request, occasion.trigger);
  question.wants_all_rows = true;
  question.request.timeout = std::min(request.timeout, occasion.timeout.value_or(request.timeout));
  // The default protects a service that will go on.
  if (occasion.ends_jvm && !request.max_pause) question.request.max_pause = request.timeout;
  if (occasion.locals != nullptr) {
    question.interest = Interest::kRetained;
    question.subjects = occasion.locals->Subjects();
  }
  return Inquire(jvm.vm, question, occasion.trigger,
                 [&] { return !IsLastWord(occasion.trigger) && The<Worker>().winding_down(); });
}

/// Whatever fails, the rest is still worth having.
Answer AskOutOfMemory(Jvm jvm, Request request, const Occasion& occasion) {
  if (!CountsHeap(request.command) && request.command != Command::kThreads)
    request.command = Command::kHistogram;
  if (occasion.only_threads) request.command = Command::kThreads;
  Answer answer{BareReport(jvm.vm, request.command, occasion.trigger), {}, {}};
  const auto threads = GuardedResult([&] { return DumpThreads(jvm, occasion.failing); });
  const Status counted = Guarded([&] {
    if (CountsHeap(request.command)) answer = Ask(jvm, request, occasion);
  });
  if (threads.ok()) answer.report.threads = *threads;
  if (!threads.ok())
    answer.report.warnings.push_back("the thread dump is missing: " + threads.status().message());
  if (!counted.ok()) answer.report.warnings.push_back("the heap's figures are missing: " + counted.message());
  answer.report.complete = answer.report.complete && threads.ok() && counted.ok();
  return answer;
}

void Compare(Arming& arming, const Occasion& occasion, Answer& answer) {
  Report& report = answer.report;
  const std::shared_ptr<const Baseline> before = occasion.since ? occasion.since : arming.last;
  arming.last = std::make_shared<Baseline>(BaselineOf(report, std::move(answer.all_rows)));
  if (!before) return;
  const Status status = Guarded([&] { AddGrowth(*before, *arming.last, *arming.request, report); });
  if (!status.ok()) report.notes.push_back("no growth is shown: " + status.message());
}

void Keep(const Report& report, const std::shared_ptr<const Request>& request) {
  auto& records = The<Records>();
  if (request->cache_size == 0 || IsLastWord(report.trigger)) {
    return records.NoteSuccess(report, "written to " + Deliver(report, *request));
  }
  const std::vector<History::Entry> due = records.Cache(request, report);
  records.NoteSuccess(report, "cached");
  Deliver(due);
}

}  // namespace

std::shared_ptr<const Baseline> Fire(Jvm jvm, Arming& arming, const Occasion& occasion) {
  const Request& request = *arming.request;
  const bool oom = occasion.trigger == Trigger::kOom;
  if (!oom && !CountsHeap(request.command) && request.command != Command::kThreads) {
    Diagnosed([&] { RunNow(jvm.vm, request, {occasion.trigger}); });
    return nullptr;
  }
  std::shared_ptr<const Baseline> baseline;
  const std::lock_guard turn(ReportTurn());
  const Status status = Guarded([&] {
    Answer answer = oom ? AskOutOfMemory(jvm, request, occasion) : Ask(jvm, request, occasion);
    Report& report = answer.report;
    report.cause = occasion.cause;
    report.call = occasion.call;
    if (report.call && occasion.locals != nullptr) {
      std::vector<std::optional<std::uint64_t>> retained;
      for (const SubjectFinding& subject : answer.subjects) retained.push_back(subject.retained_bytes);
      report.call->locals = occasion.locals->Describe(retained);
    }
    if (report.has_census && !report.shallow && report.census.totals.bytes < occasion.used_bytes / 10 * 9) {
      report.notes.emplace_back(
          "much of what was in use was garbage that the collection had not reached; only live objects are "
          "counted");
    }
    if (report.has_census) {
      Compare(arming, occasion, answer);
      baseline = arming.last;
    }
    Keep(report, arming.request);
  });
  if (!status.ok()) {
    The<Records>().NoteFailure(request.command, occasion.trigger, status);
    Diagnose(status.message());
  }
  return baseline;
}

Millis LongestHold(const Request& request) {
  return std::max(request.timeout, Request().timeout) + request.timeout + std::chrono::minutes(1);
}

}  // namespace heapcensus::agent
