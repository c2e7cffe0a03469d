#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

/// The cache of triggered reports. They are kept as JSON, which is small and whose size is known.
/// Not for several threads at once.
class History {
 public:
  static constexpr std::size_t kMaxBytes = 64 << 20;

  struct Entry {
    std::shared_ptr<const Request> request;  ///< Says where it goes.
    std::string json;
  };

  explicit History(std::size_t max_bytes = kMaxBytes) : max_bytes_(max_bytes) {}

  /// Each request's reports count against its own `cachesize`, and all against the byte limit. Returns
  /// those that must be written out now, oldest first. The cache grows by at most `room_bytes`.
  std::vector<Entry> Add(const std::shared_ptr<const Request>& request, const Report& report,
                         std::size_t room_bytes = kMaxBytes);
  /// Oldest first.
  std::vector<Entry> TakeAll();

  const std::deque<Entry>& entries() const { return entries_; }
  std::size_t bytes() const { return bytes_; }

 private:
  /// Makes room at the expense of that request, in the way that it asked for.
  void Evict(const Request* request, std::vector<Entry>& due);

  std::size_t max_bytes_;
  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace heapcensus
