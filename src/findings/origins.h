#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/objects/live_objects.h"
#include "findings/query.h"
#include "heapcensus/sites.h"

namespace heapcensus {

/// Tells where tracked objects were allocated. Without tracking, it has nothing to tell.
class Origins {
 public:
  /// Takes the samples' objects off the end of `subjects`.
  Origins(const Query& query, std::vector<Node>& subjects, const Marks& marks);

  /// The live ones.
  std::vector<Node> Nodes() const;
  std::optional<TrackingState> State() const;
  /// For a finding of that size, with these tracked objects in it. Stacks are merged by their first frame
  /// outside the JDK.
  std::optional<Allocated> Of(const LiveObjects& live, const std::vector<Node>& tracked,
                              std::uint64_t bytes) const;
  /// By whole stacks.
  Allocated OfHeap(const LiveObjects& live) const;

 private:
  Allocated Sum(const LiveObjects& live, const std::vector<Node>& tracked, std::uint64_t bytes, bool by_stack,
                std::size_t listed) const;
  Site SiteOf(const LiveObjects& live, const std::vector<Node>& nodes, std::size_t& frames_left) const;
  std::string Summary(const Allocated& allocated, std::uint64_t bytes) const;

  const Query& query_;
  std::map<Node, const AllocationSample*> samples_;
};

}  // namespace heapcensus
