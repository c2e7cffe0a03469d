#pragma once

#include <pthread.h>

#include <mutex>
#include <utility>
#include <vector>

#include "hotspot/library_image.h"

namespace heapcensus::hotspot {

/// A fork copies only the forking thread, so a lock that another thread holds stays locked in the helper for
/// ever. The JVM's compiler threads run on during a pause, and often hold the lock of its memory pool. So the
/// helper tells which lock it could not get, and later forks wait until they hold that lock themselves.
class JvmLocks {
 public:
  /// Holds the known locks while it lives. Both sides of a fork destroy it.
  class Held {
   public:
    explicit Held(const JvmLocks& locks);
    Held(Held&&) = delete;
    ~Held();

   private:
    std::vector<pthread_mutex_t*> mutexes_;
  };

  /// Told the lock's address, or 0 for any other wait.
  using OnStuck = void (*)(Address lock);

  explicit JvmLocks(const LibraryImage& library);

  /// Remembers a lock that lasts as long as the JVM, and ignores any other address.
  void Learn(Address lock);
  /// In the helper only: from here on, the JVM's code calls `on_stuck` where it would wait.
  void ForbidWaiting(OnStuck on_stuck) const;

 private:
  const LibraryImage& library_;
  std::vector<std::pair<Address, Address>> replacements_;  // An import's slot, and the function for it.
  mutable std::mutex mutex_;
  std::vector<Address> known_;
};

}  // namespace heapcensus::hotspot
