#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "engines/snapshot/job.h"
#include "hotspot/heap_scan.h"
#include "steps/findings.h"

namespace heapcensus::snapshot {

/// The JVM's process watches the helper's time and memory from outside. This adds what only the helper can
/// know: its peaks, and that a step will not fit before it starts. It also keeps to the helper's share
/// of a CPU quota.
class HelperHost final : public Host {
 public:
  HelperHost(Snapshot& snapshot, const Budget& budget);

  void Poll() override;
  void NotePeakMemory() override { Measure(); }
  unsigned Threads() const override { return threads_; }
  void Parallel(unsigned threads, const std::function<void(WorkerId)>& work) override;
  bool JvmWaits() const override { return budget_.is_jvm_stopped(); }
  std::uint64_t SpareBytes() override;
  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override;
  void Marked(const NodeSet& live, bool reads_arrays) override;
  const native::Account* Account() const override { return snapshot_.account; }
  void ForEachDeadHolder(const NodeSet& live, const std::function<bool(std::uint64_t)>& is_candidate,
                         const std::function<void(std::uint64_t, const std::string&)>& visit) override {
    hotspot::ForEachDeadHolder(snapshot_.heap, snapshot_.plan.spaces.Used(), live, is_candidate, visit);
  }
  void Publish(const Findings& findings) override;

 private:
  struct Measurement {
    std::uint64_t exclusive_bytes;
    std::uint64_t resident_bytes;
    Clock::time_point at;
    Millis took;
  };

  std::uint64_t Measure();

  Snapshot& snapshot_;
  const Budget& budget_;
  unsigned threads_;
  std::mutex mutex_;
  std::optional<Throttle> throttle_ = budget_.ThrottleFor(CLOCK_PROCESS_CPUTIME_ID);
  std::set<unsigned> busy_readers_{0};
  std::mutex measuring_;
  std::optional<Measurement> measured_;
};

}  // namespace heapcensus::snapshot
