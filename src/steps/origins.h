#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/live_heap.h"
#include "heapcensus/sites.h"
#include "steps/task.h"

namespace heapcensus {

/// Tells where tracked objects were allocated. Without tracking, it has nothing to tell.
class Origins {
 public:
  /// Takes the samples' objects off the end of `subjects`.
  Origins(const Task& task, std::vector<Node>& subjects, const Marks& marks);

  /// Up to JDK 24, the JVM samples objects of some sizes more often than it should, and others less. The live
  /// bytes of each size are known, so this scales the samples to them. Call it before Of and OfHeap.
  void Calibrate(const LiveHeap& live);
  /// Where estimates disagree with the live bytes by more than chance explains.
  std::vector<std::string> Warnings(const Census& census) const;

  /// The live ones.
  std::vector<Node> Nodes() const;
  std::optional<TrackingState> State() const;
  /// For a finding of that size, with these tracked objects in it. Stacks are merged by the line of the
  /// user's that most of them pass through.
  std::optional<Allocated> Of(const LiveHeap& live, const std::vector<Node>& tracked,
                              std::uint64_t bytes) const;
  /// By whole stacks.
  Allocated OfHeap(const LiveHeap& live) const;

 private:
  enum class By { kStack, kLine, kSharedLine };

  Allocated Sum(const LiveHeap& live, const std::vector<Node>& tracked, std::uint64_t bytes, By by,
                std::size_t listed) const;
  Site SiteOf(const LiveHeap& live, const std::vector<Node>& nodes, std::size_t& frames_left) const;
  bool Disagrees(double estimate, double variance, std::uint64_t bytes) const;
  std::string Summary(const Allocated& allocated, std::uint64_t bytes) const;

  const Task& task_;
  std::map<Node, AllocationSample> samples_;
  std::optional<std::string> warning_;  // About the whole heap.
};

}  // namespace heapcensus
