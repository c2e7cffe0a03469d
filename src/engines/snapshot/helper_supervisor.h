#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>

#include "analysis/supervisor.h"
#include "engines/snapshot/job.h"

namespace heapcensus::snapshot {

/// The JVM's process watches the helper's time and memory from outside. This adds what only the helper can
/// know: its exact peaks, and that a step will not fit before it starts. It also keeps to the helper's share
/// of a CPU quota.
class HelperSupervisor final : public Supervisor {
 public:
  HelperSupervisor(Snapshot& snapshot, const Budget& budget) : snapshot_(snapshot), budget_(budget) {}

  void Poll() override;
  void NotePeakMemory() override;
  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override;
  void Marked(const NodeSet& live) override;
  void Publish(const Findings& findings) override;
  void RunBoth(const std::function<void()>& first, const std::function<void()>& second,
               std::uint64_t more_bytes) override;

 private:
  Snapshot& snapshot_;
  const Budget& budget_;
  std::mutex throttle_mutex_;
  std::optional<Throttle> throttle_ = budget_.ThrottleFor(CLOCK_PROCESS_CPUTIME_ID);
  std::atomic<std::uint64_t> after_marking_bytes_ = 0;
};

}  // namespace heapcensus::snapshot
