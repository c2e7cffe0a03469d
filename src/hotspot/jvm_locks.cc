#include "hotspot/jvm_locks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <string_view>

#include "base/mapped_memory.h"

namespace heapcensus::hotspot {
namespace {

constexpr std::size_t kMostKnownLocks = 4;
constexpr long kLockPatienceNanos = 20'000'000;
constexpr std::array<std::string_view, 9> kWaits{"pthread_cond_wait",
                                                 "pthread_cond_timedwait",
                                                 "pthread_cond_clockwait",
                                                 "sem_wait",
                                                 "sem_timedwait",
                                                 "sem_clockwait",
                                                 "sched_yield",
                                                 "nanosleep",
                                                 "clock_nanosleep"};

JvmLocks::OnStuck stuck_handler = nullptr;

int LockOrGiveUp(pthread_mutex_t* mutex) {
  const int error = pthread_mutex_trylock(mutex);
  if (error != 0) stuck_handler(reinterpret_cast<Address>(mutex));
  return error;
}

void GiveUpWaiting() { stuck_handler(0); }

}  // namespace

JvmLocks::JvmLocks(const LibraryImage& library) : library_(library) {
  library.ForEachImport([&](std::string_view name, Address slot) {
    if (name == "pthread_mutex_lock")
      replacements_.emplace_back(slot, reinterpret_cast<Address>(LockOrGiveUp));
    if (std::ranges::count(kWaits, name) != 0)
      replacements_.emplace_back(slot, reinterpret_cast<Address>(GiveUpWaiting));
  });
}

void JvmLocks::Learn(Address lock) {
  const Range data = library_.data();
  bool lasts = data.Contains(lock);
  for (Address at = AlignUp(data.begin, kWord); lock != 0 && !lasts && at + kWord <= data.end; at += kWord)
    lasts = Load(at) == lock;
  const std::lock_guard guard(mutex_);
  if (lasts && known_.size() < kMostKnownLocks && std::ranges::count(known_, lock) == 0)
    known_.push_back(lock);
}

void JvmLocks::ForbidWaiting(OnStuck on_stuck) const {
  stuck_handler = on_stuck;
  for (const auto& [slot, function] : replacements_) {
    // Where the kernel declines, the watch finds a hang by itself, only later.
    if (mprotect(Pointer(AlignDown(slot, PageBytes())), PageBytes(), PROT_READ | PROT_WRITE) == 0)
      Store(slot, function);
  }
}

JvmLocks::Held::Held(const JvmLocks& locks) {
  const std::lock_guard guard(locks.mutex_);
  mutexes_.reserve(locks.known_.size());
  timespec limit{};
  clock_gettime(CLOCK_REALTIME, &limit);
  const long nanos = limit.tv_nsec + kLockPatienceNanos;
  limit = {limit.tv_sec + nanos / std::nano::den, nanos % std::nano::den};
  for (const Address lock : locks.known_) {
    auto* mutex = static_cast<pthread_mutex_t*>(Pointer(lock));
    if (pthread_mutex_timedlock(mutex, &limit) == 0) mutexes_.push_back(mutex);
  }
}

JvmLocks::Held::~Held() {
  for (pthread_mutex_t* mutex : mutexes_) {
    // A mutex that checks its owner refuses the helper, whose thread has a new id. Nobody there waits for it.
    if (pthread_mutex_unlock(mutex) == 0) continue;
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &recursive);
  }
}

}  // namespace heapcensus::hotspot
