#include "agent/requests/firing.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "agent/core/diagnosed.h"
#include "agent/requests/commands.h"
#include "report/diagnoses.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

/// There may be no later chance for these, so they are never cached.
bool IsLastWord(Trigger trigger) {
  return trigger == Trigger::kOom || trigger == Trigger::kExit || trigger == Trigger::kContainer;
}

std::string WithFailingThread(const std::string& cause, const Report& report) {
  if (!report.threads || report.threads->empty() || !report.threads->front().failing) return cause;
  const std::string& name = report.threads->front().name;
  return cause + (name.empty() ? ", in an unnamed thread" : ", in thread \"" + name + '"');
}

std::shared_ptr<const Baseline> Compare(ArmedRequest& armed, const Occasion& occasion, Answer& answer) {
  Report& report = answer.report;
  if (!answer.all_rows) {
    report.notes.emplace_back("no growth is shown: memory was too short for a list of all classes");
    return nullptr;
  }
  auto now = std::make_shared<const Baseline>(BaselineOf(report, std::move(*answer.all_rows)));
  std::shared_ptr<const Baseline> before = armed.ExchangeBaseline(now);
  if (occasion.since) before = occasion.since;
  if (before) {
    const Status status = Guarded([&] { AddGrowth(*before, *now, *armed.request, report); });
    if (!status.ok()) report.notes.push_back("no growth is shown: " + status.message());
  }
  return now;
}

void Keep(AgentContext& context, const Report& report, const std::shared_ptr<const Request>& request) {
  if (request->cache_size == 0 || IsLastWord(report.trigger)) {
    return context.records.NoteSuccess(report, "written to " + context.delivery.Deliver(report, *request));
  }
  // The cache stays for good, so it gets only a small part of what is free.
  const std::uint64_t room = Budget(*request, Container(), context.routine).SpareHeadroomBytes() / 8;
  const std::vector<History::Entry> due = context.records.Cache(request, report, room);
  context.records.NoteSuccess(report, "cached");
  context.delivery.Deliver(due);
}

}  // namespace

void OrderDump(AgentContext& context, Occasion& occasion) {
  const std::shared_ptr<ArmedRequest> armed = context.triggers.Get(Slot::kOomDump);
  if (armed && !occasion.only_threads)
    Diagnosed([&] { occasion.dump = std::make_shared<DumpOrder>(context, *armed->request, -1); });
}

Task TaskFor(const AgentContext& context, const Request& request, const Occasion& occasion) {
  Request asked = request;
  const bool oom = occasion.trigger == Trigger::kOom;
  if (oom && !CountsHeap(asked) && asked.command != Command::kThreads) asked.command = Command::kHistogram;
  // The dump of an out-of-memory report lists all threads, so it gives no sizes.
  if (occasion.only_threads || (oom && asked.command == Command::kThreads)) {
    asked.command = Command::kThreads;
    asked.sort = Sort::kSize;
    asked.group = GroupBy::kClass;
  }
  asked.timeout = std::min(request.timeout, occasion.timeout.value_or(request.timeout));
  // The default protects a service that will go on.
  if (occasion.ends_jvm && !request.max_pause) asked.max_pause = request.timeout;
  Task task = context.TaskFor(asked, occasion.trigger);
  task.subjects = occasion.subjects;
  task.adds_threads = oom;
  task.failing_thread = occasion.failing_thread;
  task.wants_all_rows = true;
  if (occasion.dump) occasion.dump->AddTo(task);
  if (occasion.describe_locals) task.about_objects = AboutObjects::kRetained;
  return task;
}

std::shared_ptr<const Baseline> Conclude(AgentContext& context, ArmedRequest& armed, const Occasion& occasion,
                                         Answer answer) {
  Report& report = answer.report;
  report.cause = WithFailingThread(occasion.cause, report);
  AddDiagnoses(report);
  report.call = occasion.call;
  if (report.call && occasion.describe_locals) {
    std::vector<std::optional<std::uint64_t>> retained;
    retained.reserve(answer.subjects.size());
    for (const SubjectFinding& subject : answer.subjects) retained.push_back(subject.retained_bytes);
    report.call->locals = occasion.describe_locals(retained);
  }
  if (report.has_census && !report.shallow && report.census.totals.bytes < occasion.used_bytes / 10 * 9) {
    report.notes.emplace_back(
        "much of what was in use was garbage that the collection had not reached; only live objects are "
        "counted");
  }
  std::shared_ptr<const Baseline> baseline = report.has_census ? Compare(armed, occasion, answer) : nullptr;
  if (occasion.dump) Diagnosed([&] { report.notes.push_back(occasion.dump->Finish(answer)); });
  Keep(context, report, armed.request);
  return baseline;
}

std::shared_ptr<const Baseline> Fire(AgentContext& context, ArmedRequest& armed, const Occasion& occasion) {
  const Request& request = *armed.request;
  const Cancellation& cancellation = IsLastWord(occasion.trigger) && occasion.trigger != Trigger::kContainer
                                         ? context.runner.stopping()
                                         : context.routine;
  if (occasion.trigger != Trigger::kOom &&
      (request.command == Command::kDump || (!CountsHeap(request) && request.command != Command::kThreads))) {
    Diagnosed([&] { RunNow(context, request, {occasion.trigger, false, &cancellation}); });
    return nullptr;
  }
  std::shared_ptr<const Baseline> baseline;
  const std::lock_guard turn(context.runner.turn());
  if (IsLastWord(occasion.trigger)) Diagnosed([&] { context.FlushCache(); });
  const Status status = Guarded([&] {
    baseline = Conclude(context, armed, occasion,
                        context.runner.Run(TaskFor(context, request, occasion), cancellation));
  });
  if (!status.ok()) {
    context.records.NoteFailure(request.command, occasion.trigger, status);
    Diagnose(status.message());
  }
  return baseline;
}

Millis LongestHold(const Request& request) {
  return std::max(request.timeout, Request().timeout) + request.timeout + std::chrono::minutes(1);
}

}  // namespace heapcensus::agent
