#include "agent/core/records.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

constexpr std::size_t kJournalRows = 10;

}  // namespace

std::vector<History::Entry> Records::Cache(const std::shared_ptr<const Request>& request,
                                           const Report& report, std::size_t room_bytes) {
  const std::lock_guard lock(mutex_);
  return history_.Add(request, report, room_bytes);
}

std::vector<History::Entry> Records::TakeCached() {
  const std::lock_guard lock(mutex_);
  return history_.TakeAll();
}

std::vector<Report> Records::Cached() const {
  std::unique_lock lock(mutex_);
  const std::deque<History::Entry> entries = history_.entries();
  lock.unlock();
  std::vector<Report> reports;
  reports.reserve(entries.size());
  for (const History::Entry& entry : entries) reports.push_back(ParseReport(entry.json));
  return reports;
}

void Records::NoteSuccess(const Report& report, const std::string& where) {
  std::string result = where;
  if (report.has_census) {
    result = fmt::format("{} counted, paused {}, {}", ReadableBytes(report.census.totals.bytes),
                         ReadableTime(Millis(report.pause_ms)), where);
  }
  if (!report.complete && !report.warnings.empty()) result += "; incomplete: " + report.warnings.back();
  Note({report.time, std::string(NameOf(report.trigger)), std::string(SpecOf(report.command).name), true,
        result});
}

void Records::NoteFailure(Command command, Trigger trigger, const Status& failure) {
  Note({IsoTimeNow(), std::string(NameOf(trigger)), std::string(SpecOf(command).name), false,
        failure.message()});
}

void Records::NoteSocket(std::string path) {
  const std::lock_guard lock(mutex_);
  socket_ = std::move(path);
}

void Records::Note(JournalRow row) {
  const std::lock_guard lock(mutex_);
  journal_.push_back(std::move(row));
  if (journal_.size() > kJournalRows) journal_.pop_front();
}

AgentState Records::State() const {
  const std::lock_guard lock(mutex_);
  return {{}, socket_, history_.entries().size(), history_.bytes(), {journal_.begin(), journal_.end()}};
}

}  // namespace heapcensus::agent
