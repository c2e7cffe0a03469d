#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "graph/node_set.h"

namespace heapcensus {

/// A number of bytes for each object of a referrer level, in 4 bytes each.
class LevelWeights {
 public:
  /// With no threads, it keeps only the members, and all weigh nothing.
  LevelWeights(Node limit, unsigned spare_bits, unsigned threads)
      : members_(limit, spare_bits), parts_(threads) {}

  const NodeSet& members() const { return members_; }

  /// From within ScanTogether, which gives each thread whole pages in ascending order.
  void Add(unsigned worker, Node node, std::uint64_t bytes);
  /// After the last Add.
  void Seal();
  /// A member's bytes for the first thread that asks, and 0 from then on.
  std::uint64_t Take(Node node) {
    if (!ranks_) return 0;
    const std::atomic_ref kept(weights_[(*ranks_)[node]]);
    const std::uint32_t bytes =
        kept.load(std::memory_order_relaxed) == 0 ? 0 : kept.exchange(0, std::memory_order_relaxed);
    return bytes == kHuge ? huge_.at(node) : bytes;
  }

 private:
  static constexpr std::uint32_t kHuge = std::numeric_limits<std::uint32_t>::max();

  struct alignas(64) Part {
    MappedVector<std::uint32_t> weights;
    std::vector<std::pair<Node, std::size_t>>
        runs;  // The first member of each page, and its place in `weights`.
    std::map<Node, std::uint64_t> huge;
  };

  NodeSet members_;
  std::vector<Part> parts_;
  std::optional<NodeRanks> ranks_;
  MappedVector<std::uint32_t> weights_;
  std::map<Node, std::uint64_t> huge_;
};

}  // namespace heapcensus
