#include "agent/requests/firing.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "agent/core/diagnosed.h"
#include "agent/requests/commands.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

/// There may be no later chance for these, so they are never cached, and nothing cancels them but a timeout.
bool IsLastWord(Trigger trigger) { return trigger == Trigger::kOom || trigger == Trigger::kExit; }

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

void Keep(Desk& desk, const Report& report, const std::shared_ptr<const Request>& request) {
  if (request->cache_size == 0 || IsLastWord(report.trigger)) {
    return desk.records.NoteSuccess(report, "written to " + desk.delivery.Deliver(report, *request));
  }
  // The cache stays for good, so it gets only a small part of what is free.
  const std::uint64_t room = Budget(*request, Container(), desk.routine).SpareHeadroomBytes() / 8;
  const std::vector<History::Entry> due = desk.records.Cache(request, report, room);
  desk.records.NoteSuccess(report, "cached");
  desk.delivery.Deliver(due);
}

}  // namespace

void OrderDump(Desk& desk, Occasion& occasion) {
  const std::shared_ptr<ArmedRequest> armed = desk.triggers.Get(Slot::kOomDump);
  if (armed && !occasion.only_threads)
    Diagnosed([&] { occasion.dump = std::make_shared<DumpOrder>(desk, *armed->request, -1); });
}

Inquiry InquiryFor(const Desk& desk, const Request& request, const Occasion& occasion) {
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
  Inquiry inquiry{desk.QueryFor(asked, occasion.trigger), occasion.trigger, occasion.subjects, oom,
                  occasion.failing_thread};
  inquiry.query.wants_all_rows = true;
  if (occasion.dump) occasion.dump->AddTo(inquiry.query);
  if (occasion.describe_locals) inquiry.query.about_objects = ObjectQuery::kRetained;
  return inquiry;
}

std::shared_ptr<const Baseline> Conclude(Desk& desk, ArmedRequest& armed, const Occasion& occasion,
                                         Answer answer) {
  Report& report = answer.report;
  report.cause = WithFailingThread(occasion.cause, report);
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
  Keep(desk, report, armed.request);
  return baseline;
}

std::shared_ptr<const Baseline> Fire(Desk& desk, ArmedRequest& armed, const Occasion& occasion) {
  const Request& request = *armed.request;
  const Cancellation& cancellation = IsLastWord(occasion.trigger) ? desk.inquirer.stopping() : desk.routine;
  if (occasion.trigger != Trigger::kOom &&
      (request.command == Command::kDump || (!CountsHeap(request) && request.command != Command::kThreads))) {
    Diagnosed([&] { RunNow(desk, request, {occasion.trigger, false, &cancellation}); });
    return nullptr;
  }
  std::shared_ptr<const Baseline> baseline;
  const std::lock_guard turn(desk.inquirer.turn());
  if (IsLastWord(occasion.trigger)) Diagnosed([&] { desk.FlushCache(); });
  const Status status = Guarded([&] {
    baseline = Conclude(desk, armed, occasion,
                        desk.inquirer.Inquire(InquiryFor(desk, request, occasion), cancellation));
  });
  if (!status.ok()) {
    desk.records.NoteFailure(request.command, occasion.trigger, status);
    Diagnose(status.message());
  }
  return baseline;
}

Millis LongestHold(const Request& request) {
  return std::max(request.timeout, Request().timeout) + request.timeout + std::chrono::minutes(1);
}

}  // namespace heapcensus::agent
