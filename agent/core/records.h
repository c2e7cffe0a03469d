#pragma once

#include <deque>
#include <mutex>

#include "agent/core/history.h"

namespace heapcensus::agent {

/// The cached reports, how the last reports went, and where the socket is. Its lock is never held during slow
/// work.
class Records {
 public:
  /// Returns those that must be written out now.
  std::vector<History::Entry> Cache(const std::shared_ptr<const Request>& request, const Report& report,
                                    std::size_t room_bytes);
  std::vector<History::Entry> TakeCached();
  std::vector<Report> Cached() const;

  /// `where` is what became of the report.
  void NoteSuccess(const Report& report, const std::string& where);
  void NoteFailure(Command command, Trigger trigger, const Status& failure);

  void NoteSocket(std::string path);

  /// All but the triggers.
  AgentState State() const;

 private:
  void Note(JournalRow row);

  mutable std::mutex mutex_;
  History history_;
  std::deque<JournalRow> journal_;
  std::string socket_;
};

}  // namespace heapcensus::agent
