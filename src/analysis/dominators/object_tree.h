#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <span>

#include "analysis/live_heap.h"

namespace heapcensus {

/// The dominator, the retained size, the referrers and a shortest path of every live object, in tables that
/// a file can hold. It needs a heap whose nodes are dense.
///
/// An object that is not shared has one referrer, which is its dominator and its parent on every path. So
/// only shared objects need more than those two figures.
class ObjectTree {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  using Bytes = std::array<char, 5>;
  struct Pair {
    std::uint32_t key;
    std::uint32_t node;

    auto operator<=>(const Pair&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  };

  struct Tables {
    // By node.
    std::span<const std::uint32_t> dominators;
    std::span<const Bytes> retained;
    // By the rank among the shared objects.
    std::span<const std::uint32_t> parents;
    std::span<const std::uint32_t> first_referrers;  ///< With one more, for the end.
    std::span<const std::uint32_t> referrers;
    // Sorted.
    std::span<const Pair> dominated;   ///< The shared objects, by their dominators.
    std::span<const Pair> references;  ///< The instances of java.lang.ref.Reference, by their referents.
  };

  ObjectTree(const LiveHeap& live, Tables tables) : live_(live), ranks_(live.marks.shared), tables_(tables) {}

  /// kNoNode if only the roots together dominate it.
  Node DominatorOf(Node node) const { return Widened(tables_.dominators[node]); }
  std::uint64_t RetainedBy(Node node) const {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, tables_.retained[node].data(), sizeof(Bytes));
    return bytes;
  }
  /// The objects that it dominates directly; for kNoNode, those at the top.
  void ForEachDominated(Node node, const std::function<void(Node)>& visit) const;
  /// Each once, and weak references last. An instance does not count as a referrer of its class.
  void ForEachReferrer(Node node, const std::function<void(Node)>& visit) const;
  /// The edge that a path would take between the two.
  Edge EdgeBetween(Node from, Node to) const;
  /// As LiveHeap's, without a search.
  Skeleton PathsTo(const std::vector<Node>& targets) const;

 private:
  static Node Widened(std::uint32_t node) { return node == kNone ? kNoNode : node; }
  static std::span<const Pair> PairsOf(std::span<const Pair> table, Node node);
  Node ParentOf(Node node) const;
  void AddPath(Node target, Skeleton& tree) const;

  const LiveHeap& live_;
  NodeRanks ranks_;
  Tables tables_;
};

}  // namespace heapcensus
