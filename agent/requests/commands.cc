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

Report Message(const AgentContext& context, Command command, Trigger trigger, std::string message) {
  Report report = context.runner.BareReport(command, trigger);
  report.message = std::move(message);
  return report;
}

std::vector<Report> Steer(AgentContext& context, const Request& request, Trigger trigger) {
  const auto say = [&](std::string text) {
    return std::vector{Message(context, request.command, trigger, std::move(text))};
  };
  const auto reports = [](std::size_t count) { return Counted(count, "cached report", "cached reports"); };
  switch (request.command) {
    case Command::kStatus:
      return {StatusReport(context, trigger)};
    case Command::kHistory: {
      Budget(request, Container(), context.runner.stopping())
          .RequireLightMemory(context.records.State().cached_bytes * kAnswerBytesPerJsonByte,
                              "the whole cache at once (flush needs less)");
      std::vector<Report> cached = context.records.Cached();
      return cached.empty() ? say("The cache is empty. Arm a trigger with cachesize to fill it.") : cached;
    }
    case Command::kFlush:
      return say(fmt::format("Wrote {}.", reports(context.FlushCache())));
    case Command::kClear:
      return say(fmt::format("Dropped {}.", reports(context.records.TakeCached().size())));
    default:
      return say(fmt::format("Disarmed {}.", Counted(context.triggers.DisarmAll(), "trigger", "triggers")));
  }
}

Report Dump(AgentContext& context, const Request& request, const Caller& caller,
            const Cancellation& cancellation) {
  DumpOrder order(context, request, caller.pipe);
  Task task{.request = request, .trigger = caller.trigger};
  order.AddTo(task);
  const Answer answer = context.runner.Run(task, cancellation);
  Report told = Message(context, request.command, caller.trigger, order.Finish(answer));
  context.records.NoteSuccess(told, told.message);
  return told;
}

std::vector<Report> Run(AgentContext& context, const Request& request, const Caller& caller) {
  const bool steers = SpecOf(request.command).kind == CommandKind::kAgent;
  const bool replies = caller.listens && Lowercase(request.file) == "stdout";
  // The caller can try again at once, so the JVM is spared the pause.
  if (!replies && CountsHeap(request) && request.command != Command::kDump)
    ThrowIfFailed(CheckDestination(request));
  std::vector<Report> reports;
  if (steers) {
    reports = Steer(context, request, caller.trigger);
  } else {
    const Cancellation& cancellation =
        caller.cancellation != nullptr ? *caller.cancellation : context.routine;
    reports.push_back(
        request.command == Command::kDump
            ? Dump(context, request, caller, cancellation)
            : context.runner.Run(context.TaskFor(request, caller.trigger), cancellation).report);
  }
  if (!reports[0].message.empty()) {
    // No report, so it stays out of the files that hold reports.
    if (!caller.listens) Diagnose(reports[0].message);
    return reports;
  }
  std::string where = "sent to the caller";
  for (const Report& report : reports) {
    if (!replies) where = "written to " + context.delivery.Deliver(report, request);
  }
  if (!steers && request.command != Command::kHelp) context.records.NoteSuccess(reports[0], where);
  if (!replies) reports = {Message(context, request.command, caller.trigger, "The answer is " + where + '.')};
  return reports;
}

}  // namespace

std::vector<Report> RunNow(AgentContext& context, const Request& request, const Caller& caller) {
  std::unique_lock turn(context.runner.turn(), std::defer_lock);
  if (!caller.listens || !IsQuick(request)) turn.lock();
  try {
    return Run(context, request, caller);
  } catch (const Failure& failure) {
    context.records.NoteFailure(request.command, caller.trigger, {failure.code(), failure.what()});
    throw;
  }
}

bool IsQuick(const Request& request) {
  const bool only_reads = request.command == Command::kStatus || request.command == Command::kHelp;
  return only_reads && Lowercase(request.file) == "stdout" && !NamesTrigger(request);
}

Report StatusReport(const AgentContext& context, Trigger trigger) {
  Report report = Message(context, Command::kStatus, trigger, "");
  report.state = context.records.State();
  report.state->armed = context.triggers.List();
  report.state->tracking = context.samples.State();
  return report;
}

}  // namespace heapcensus::agent
