#include "helper/vital_signs.h"

#include "system/proc_file.h"

namespace heapcensus::helper {

HangDetector::HangDetector(pid_t pid) : pid_(pid), has_clock_(clock_getcpuclockid(pid, &clock_) == 0) {}

bool HangDetector::Tick() {
  constexpr int kTicksInWindow = 100;
  constexpr Millis kLeastWorkInWindow{1};
  if (++ticks_ % kTicksInWindow != 0 || !has_clock_) return false;
  const Millis used = ProcessorTime(clock_);
  const bool idle = used - std::exchange(used_, used) < kLeastWorkInWindow;
  idle_windows_ = idle && !WantsToRun() ? idle_windows_ + 1 : 0;
  return idle_windows_ >= 4;
}

bool HangDetector::WantsToRun() const {
  for (const std::string& task : FolderEntries(fmt::format("/proc/{}/task", pid_))) {
    const char state = ProcessState(task);
    if (state == 'R' || state == 'D') return true;
  }
  return false;
}

MemorySampler::MemorySampler(pid_t pid, const Budget& budget) {
  static_cast<void>(Guarded([&] {
    bell_.emplace();
    // The budget is copied, since the watching thread writes to its own.
    thread_ = std::thread([this, pid, budget] { static_cast<void>(Guarded([&] { Sample(pid, budget); })); });
  }));
}

MemorySampler::~MemorySampler() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  bell_->Ring();
  thread_.join();
}

void MemorySampler::Sample(pid_t pid, const Budget& budget) {
  constexpr int kRestPerMeasurement = 20;
  constexpr double kCopiedBytesPerMilli = 2 << 20;
  Millis measurement{0.5};
  while (bell_->Wait(std::min<Millis>(measurement * kRestPerMeasurement, std::chrono::seconds(1))),
         !stopping_) {
    // A helper that is killed keeps its pages until a measurement under way has ended.
    if (static_cast<double>(budget.SpareHeadroomBytes()) < measurement.count() * kCopiedBytesPerMilli)
      continue;
    const Millis before = ProcessorTime(CLOCK_THREAD_CPUTIME_ID);
    if (const std::optional<std::uint64_t> used = ExclusiveBytes(pid)) bytes_ = *used;
    measurement = std::max(ProcessorTime(CLOCK_THREAD_CPUTIME_ID) - before, Millis(0.2));
  }
}

}  // namespace heapcensus::helper
