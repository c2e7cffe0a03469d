#include "engines/snapshot/helper_host.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <list>
#include <thread>
#include <utility>

#include "base/address.h"
#include "base/failure.h"
#include "engines/snapshot/helper_thread.h"
#include "engines/snapshot/job.h"
#include "system/proc_file.h"

namespace heapcensus::snapshot {
namespace {

// Two steps may run at once, and each of their threads needs a reader.
constexpr unsigned kMostThreads = hotspot::kMostReaders / 2;

// A thread's list of work may take a bit for each place in the heap.
constexpr std::uint64_t kHeapBytesPerThreadByte = 64;

thread_local unsigned own_reader = 0;

}  // namespace

HelperHost::HelperHost(Snapshot& snapshot, const Budget& budget) : snapshot_(snapshot), budget_(budget) {
  const std::uint64_t bitmap = snapshot.plan.spaces.UsedBytes() / kHeapBytesPerThreadByte + 1;
  const std::uint64_t affordable =
      std::clamp<std::uint64_t>(budget.memory_bytes() / bitmap / 2, 1, kMostThreads);
  threads_ = std::min(budget.Threads(), static_cast<unsigned>(affordable));
  if (throttle_) throttle_->CountFromZero();  // The helper has gathered the roots by now.
}

void HelperHost::Poll() {
  if (!throttle_) return;
  std::unique_lock lock(mutex_);
  const Clock::time_point start = throttle_->NextStart();
  lock.unlock();
  std::this_thread::sleep_until(start);
}

void HelperHost::Parallel(unsigned threads, const std::function<void(WorkerId)>& work) {
  std::mutex failing;
  std::exception_ptr failure;
  const auto run = [&](WorkerId worker) {
    try {
      work(worker);
    } catch (...) {
      const std::lock_guard lock(failing);
      if (!failure) failure = std::current_exception();
    }
  };
  std::list<HelperThread> others;
  for (unsigned index = 1; index < threads; ++index) {
    others.emplace_back([&, index] {
      std::unique_lock lock(mutex_);
      unsigned reader = 1;
      while (!busy_readers_.insert(reader).second) ++reader;
      lock.unlock();
      const unsigned before = std::exchange(own_reader, reader);
      run({index, reader});
      own_reader = before;
      lock.lock();
      busy_readers_.erase(reader);
    });
  }
  run({0, own_reader});
  Status status;
  for (HelperThread& other : others) {
    if (const Status ending = other.Finish(); !ending.ok()) status = ending;
  }
  if (failure) std::rethrow_exception(failure);
  ThrowIfFailed(status);
}

// The kernel reads every page table for a measurement. So for a short while after one, only what the helper
// itself has taken or freed since then is added to it.
std::uint64_t HelperHost::Measure() {
  constexpr int kRestPerMeasurement = 5;
  constexpr Millis kLongestRest{100};
  const std::lock_guard lock(measuring_);
  const std::uint64_t resident = ResidentBytes().value_or(0);
  if (!measured_ || Since(measured_->at) > std::min(measured_->took * kRestPerMeasurement, kLongestRest)) {
    const Clock::time_point start = Clock::now();
    const std::uint64_t exclusive = ExclusiveBytes(getpid()).value_or(0);
    measured_ = {exclusive, ResidentBytes().value_or(0), Clock::now(), Since(start)};
    snapshot_.outbox.SendPeak(exclusive);
    return exclusive;
  }
  const std::uint64_t bytes = Minus(measured_->exclusive_bytes + resident, measured_->resident_bytes);
  snapshot_.outbox.SendPeak(bytes);
  return bytes;
}

std::uint64_t HelperHost::SpareBytes() {
  return budget_.memory_bytes() - std::min(budget_.memory_bytes(), Measure());
}

void HelperHost::RequireMemory(std::uint64_t more_bytes, std::string_view what) {
  budget_.RequireMemory(Measure() + more_bytes, what);
}

void HelperHost::Marked(const NodeSet& live, bool reads_arrays) {
  snapshot_.heap.KeepOnly(live, reads_arrays);
  ReachStage(Stage::kCounted, snapshot_.layout);
  measured_.reset();  // Those pages were shared, so the fall in resident memory is no gain.
}

void HelperHost::Publish(const Findings& findings) {
  Findings noted = findings;
  noted.notes.insert(noted.notes.begin(), snapshot_.notes.begin(), snapshot_.notes.end());
  snapshot_.outbox.Send(noted);
  Poll();
}

}  // namespace heapcensus::snapshot
