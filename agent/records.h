#pragma once

#include <deque>
#include <mutex>

#include "report/history.h"

namespace heapcensus::agent {

/// The cached reports, and how the last reports went. Its lock is never held during slow work.
class Records {
 public:
  /// Returns those that must be written out now.
  std::vector<History::Entry> Cache(const std::shared_ptr<const Request>& request, const Report& report);
  std::vector<History::Entry> TakeCached();
  std::vector<Report> Cached() const;

  /// `where` is what became of the report.
  void NoteSuccess(const Report& report, const std::string& where);
  void NoteFailure(Command command, Trigger trigger, const Status& failure);

  /// The parts about the cache and the last reports.
  AgentState State() const;

 private:
  void Note(JournalRow row);

  mutable std::mutex mutex_;
  History history_;
  std::deque<JournalRow> journal_;
};

}  // namespace heapcensus::agent
