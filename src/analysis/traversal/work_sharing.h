#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "analysis/supervisor.h"

namespace heapcensus {

/// Lets the threads of one traversal share their work. Each has a list of its own, and gives some of that
/// away only while another has none, so a traversal that cannot be split costs nothing extra.
template <class Item>
class WorkSharing {
 public:
  /// Cheap enough to ask at every object.
  bool is_hungry() const { return hungry_.load(std::memory_order_relaxed); }
  bool has_failed() const { return failed_.load(std::memory_order_relaxed); }

  void Give(std::vector<Item> items) {
    const std::lock_guard lock(mutex_);
    pool_.push_back(std::move(items));
    hungry_ = waiting_ > pool_.size();
    changed_.notify_one();
  }

  /// On each thread, and first of all on the one that made this and has the first work: calls `work` with
  /// no items, and then with whatever is given, until all threads are out of work.
  void Work(const std::function<void(const std::vector<Item>&)>& work) {
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == awaited_) {
      awaited_ = {};
      --busy_;
    }
    for (std::vector<Item> items; !failed_; pool_.pop_back()) {
      if (!Do(work, items, lock)) return;
      items = std::move(pool_.back());
    }
  }

 private:
  /// Returns true once there is more in the pool.
  bool Do(const std::function<void(const std::vector<Item>&)>& work, const std::vector<Item>& items,
          std::unique_lock<std::mutex>& lock) {
    ++busy_;
    hungry_ = waiting_ > pool_.size();
    lock.unlock();
    try {
      work(items);
    } catch (...) {
      lock.lock();
      failed_ = true;
      hungry_ = true;  // Makes the others look.
      changed_.notify_all();
      throw;
    }
    lock.lock();
    if (--busy_ == 0) changed_.notify_all();
    hungry_ = ++waiting_ > pool_.size();
    changed_.wait(lock, [&] { return failed_ || busy_ == 0 || !pool_.empty(); });
    --waiting_;
    return !failed_ && !pool_.empty();
  }

  alignas(64) std::atomic<bool> hungry_ = false;
  std::atomic<bool> failed_ = false;
  alignas(64) std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::vector<Item>> pool_;
  std::thread::id awaited_ = std::this_thread::get_id();  // Counts as busy until it starts.
  std::size_t busy_ = 1;
  std::size_t waiting_ = 0;
};

/// For a visitor's Share. Gives away the older half of `list`, whose members lead to the most work. Returns
/// true while it wants more of an unfinished array first, since waking a thread for a few objects would not
/// pay.
template <class Item, class List>
[[gnu::noinline]] bool GiveWork(WorkSharing<Item>& sharing, List& list, bool has_unfinished) {
  constexpr std::size_t kFewest = 32;
  constexpr std::size_t kPlenty = 8192;
  if (has_unfinished && list.size() < kPlenty) return true;
  if (list.size() < kFewest) return false;
  std::vector<Item> given(std::min(list.size() / 2, kPlenty));
  for (Item& item : given) list.PopOldest(item);
  sharing.Give(std::move(given));
  return false;
}

}  // namespace heapcensus
