#include "agent/commands.h"

#include "agent/armory.h"
#include "agent/delivery.h"
#include "agent/records.h"
#include "agent/threads.h"
#include "base/text.h"
#include "census/inquiry.h"
#include "report/phrases.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

struct Known {
  std::mutex mutex;
  JvmIdentity jvm;
  std::string socket;
};

Report Message(Command command, Trigger trigger, std::string message) {
  Report report;
  report.command = command;
  report.trigger = trigger;
  report.has_census = false;
  report.time = IsoTimeNow();
  report.message = std::move(message);
  const std::lock_guard lock(The<Known>().mutex);
  report.jvm = The<Known>().jvm;
  return report;
}

std::vector<Report> Steer(Command command, Trigger trigger) {
  const auto say = [&](std::string text) { return std::vector{Message(command, trigger, std::move(text))}; };
  const auto reports = [](std::size_t count) { return Counted(count, "cached report", "cached reports"); };
  switch (command) {
    case Command::kStatus:
      return {StatusReport(trigger)};
    case Command::kHistory: {
      std::vector<Report> cached = The<Records>().Cached();
      return cached.empty() ? say("The cache is empty. Arm a trigger with cachesize to fill it.") : cached;
    }
    case Command::kFlush:
      return say(fmt::format("Wrote {}.", reports(FlushCache())));
    case Command::kClear:
      return say(fmt::format("Dropped {}.", reports(The<Records>().TakeCached().size())));
    default:
      return say(fmt::format("Disarmed {}.", Counted(The<Armory>().DisarmAll(), "trigger", "triggers")));
  }
}

std::vector<Report> Run(JavaVM& vm, const Request& request, const Caller& caller) {
  const bool steers = SpecOf(request.command).kind == CommandKind::kAgent;
  const bool replies = caller.listens && Lowercase(request.file) == "stdout";
  // The caller can try again at once, so the JVM is spared the pause.
  if (!replies && CountsHeap(request.command)) ThrowIfFailed(CheckDestination(request));
  std::vector<Report> reports =
      steers ? Steer(request.command, caller.trigger)
             : std::vector{
                   Inquire(vm, QuestionOf(request, caller.trigger), caller.trigger, caller.abandoned).report};
  if (!reports[0].message.empty()) {
    // No report, so it stays out of the files that hold reports.
    if (!caller.listens) Diagnose(reports[0].message);
    return reports;
  }
  std::string where = "sent to the caller";
  for (const Report& report : reports) {
    if (!replies) where = "written to " + Deliver(report, request);
  }
  if (!steers && request.command != Command::kHelp) The<Records>().NoteSuccess(reports[0], where);
  return replies ? reports
                 : std::vector{Message(request.command, caller.trigger, "The answer is " + where + '.')};
}

}  // namespace

std::vector<Report> RunNow(JavaVM& vm, const Request& request, const Caller& caller) {
  std::unique_lock turn(ReportTurn(), std::defer_lock);
  if (!caller.listens || !IsQuick(request)) turn.lock();
  try {
    return Run(vm, request, caller);
  } catch (const Failure& failure) {
    The<Records>().NoteFailure(request.command, caller.trigger, {failure.code(), failure.what()});
    throw;
  }
}

bool IsQuick(const Request& request) {
  const bool only_reads = request.command == Command::kStatus || request.command == Command::kHelp;
  return only_reads && Lowercase(request.file) == "stdout" && !NamesTrigger(request);
}

Report StatusReport(Trigger trigger) {
  Report report = Message(Command::kStatus, trigger, "");
  AgentState& state = report.state.emplace(The<Records>().State());
  state.armed = The<Armory>().List();
  const std::lock_guard lock(The<Known>().mutex);
  state.socket = The<Known>().socket;
  return report;
}

std::size_t FlushCache() {
  const std::vector<History::Entry> entries = The<Records>().TakeCached();
  Deliver(entries);
  return entries.size();
}

void RememberJvm(JavaVM& vm) {
  const std::lock_guard lock(The<Known>().mutex);
  if (The<Known>().jvm.pid == 0) The<Known>().jvm = BareReport(vm, Command::kStatus, Trigger::kApi).jvm;
}

void RememberSocket(const std::string& path) {
  const std::lock_guard lock(The<Known>().mutex);
  The<Known>().socket = path;
}

}  // namespace heapcensus::agent
