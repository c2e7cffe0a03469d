#include "agent/requests/commands.h"

#include <fmt/format.h>

#include <cstddef>
#include <mutex>
#include <string>
#include <utility>

#include "agent/requests/dump_order.h"
#include "base/failure.h"
#include "base/text.h"
#include "output/diagnostics.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

Report Message(const Desk& desk, Command command, Trigger trigger, std::string message) {
  Report report = desk.inquirer.BareReport(command, trigger);
  report.message = std::move(message);
  return report;
}

std::vector<Report> Steer(Desk& desk, const Request& request, Trigger trigger) {
  const auto say = [&](std::string text) {
    return std::vector{Message(desk, request.command, trigger, std::move(text))};
  };
  const auto reports = [](std::size_t count) { return Counted(count, "cached report", "cached reports"); };
  switch (request.command) {
    case Command::kStatus:
      return {StatusReport(desk, trigger)};
    case Command::kHistory: {
      Budget(request, Container(), desk.inquirer.stopping())
          .RequireLightMemory(desk.records.State().cached_bytes * kAnswerBytesPerJsonByte,
                              "the whole cache at once (flush needs less)");
      std::vector<Report> cached = desk.records.Cached();
      return cached.empty() ? say("The cache is empty. Arm a trigger with cachesize to fill it.") : cached;
    }
    case Command::kFlush:
      return say(fmt::format("Wrote {}.", reports(desk.FlushCache())));
    case Command::kClear:
      return say(fmt::format("Dropped {}.", reports(desk.records.TakeCached().size())));
    default:
      return say(fmt::format("Disarmed {}.", Counted(desk.triggers.DisarmAll(), "trigger", "triggers")));
  }
}

Report Dump(Desk& desk, const Request& request, const Caller& caller, const Cancellation& cancellation) {
  DumpOrder order(desk, request, caller.pipe);
  Inquiry inquiry{{request}, caller.trigger};
  order.AddTo(inquiry.query);
  const Answer answer = desk.inquirer.Inquire(inquiry, cancellation);
  Report told = Message(desk, request.command, caller.trigger, order.Finish(answer));
  desk.records.NoteSuccess(told, told.message);
  return told;
}

std::vector<Report> Run(Desk& desk, const Request& request, const Caller& caller) {
  const bool steers = SpecOf(request.command).kind == CommandKind::kAgent;
  const bool replies = caller.listens && Lowercase(request.file) == "stdout";
  // The caller can try again at once, so the JVM is spared the pause.
  if (!replies && CountsHeap(request) && request.command != Command::kDump)
    ThrowIfFailed(CheckDestination(request));
  std::vector<Report> reports;
  if (steers) {
    reports = Steer(desk, request, caller.trigger);
  } else {
    const Cancellation& cancellation = caller.cancellation != nullptr ? *caller.cancellation : desk.routine;
    reports.push_back(
        request.command == Command::kDump
            ? Dump(desk, request, caller, cancellation)
            : desk.inquirer.Inquire({desk.QueryFor(request, caller.trigger), caller.trigger}, cancellation)
                  .report);
  }
  if (!reports[0].message.empty()) {
    // No report, so it stays out of the files that hold reports.
    if (!caller.listens) Diagnose(reports[0].message);
    return reports;
  }
  std::string where = "sent to the caller";
  for (const Report& report : reports) {
    if (!replies) where = "written to " + desk.delivery.Deliver(report, request);
  }
  if (!steers && request.command != Command::kHelp) desk.records.NoteSuccess(reports[0], where);
  if (!replies) reports = {Message(desk, request.command, caller.trigger, "The answer is " + where + '.')};
  return reports;
}

}  // namespace

std::vector<Report> RunNow(Desk& desk, const Request& request, const Caller& caller) {
  std::unique_lock turn(desk.inquirer.turn(), std::defer_lock);
  if (!caller.listens || !IsQuick(request)) turn.lock();
  try {
    return Run(desk, request, caller);
  } catch (const Failure& failure) {
    desk.records.NoteFailure(request.command, caller.trigger, {failure.code(), failure.what()});
    throw;
  }
}

bool IsQuick(const Request& request) {
  const bool only_reads = request.command == Command::kStatus || request.command == Command::kHelp;
  return only_reads && Lowercase(request.file) == "stdout" && !NamesTrigger(request);
}

Report StatusReport(const Desk& desk, Trigger trigger) {
  Report report = Message(desk, Command::kStatus, trigger, "");
  report.state = desk.records.State();
  report.state->armed = desk.triggers.List();
  report.state->tracking = desk.samples.State();
  return report;
}

}  // namespace heapcensus::agent
