#include "agent/core/history.h"

#include <algorithm>
#include <utility>

#include "report/formats.h"

namespace heapcensus {

std::vector<History::Entry> History::Add(const std::shared_ptr<const Request>& request, const Report& report,
                                         std::size_t room_bytes) {
  const std::size_t most = std::min(max_bytes_, bytes_ + room_bytes);
  Entry added{request, FormatJson(report)};
  added.json.shrink_to_fit();
  std::vector<Entry> due;
  const auto kept =
      std::count_if(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.request == request; });
  if (request->cache_size > 0 && kept >= request->cache_size) Evict(request.get(), due);
  while (!entries_.empty() && bytes_ + added.json.size() > most) Evict(entries_.front().request.get(), due);
  if (added.json.size() > most) {
    due.push_back(std::move(added));
  } else {
    bytes_ += added.json.size();
    entries_.push_back(std::move(added));
  }
  return due;
}

void History::Evict(const Request* request, std::vector<Entry>& due) {
  const bool drops = request->cache_replacement == Replacement::kLru;
  for (auto it = entries_.begin(); it != entries_.end();) {
    if (it->request.get() != request) {
      ++it;
      continue;
    }
    bytes_ -= it->json.size();
    if (!drops) due.push_back(std::move(*it));
    it = entries_.erase(it);
    if (drops) return;
  }
}

std::vector<History::Entry> History::TakeAll() {
  std::vector<Entry> all(std::make_move_iterator(entries_.begin()), std::make_move_iterator(entries_.end()));
  entries_.clear();
  bytes_ = 0;
  return all;
}

}  // namespace heapcensus
