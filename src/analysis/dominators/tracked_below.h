#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/live_heap.h"

namespace heapcensus {

/// Carries the tracked objects up the dominator tree, during a visit of each object after all that it
/// dominates.
class TrackedBelow {
 public:
  explicit TrackedBelow(const LiveHeap& live) : has_some_(live.NewSet()) {
    for (const Node node : live.tracked) Give(node, {node});
  }

  std::vector<Node> Take(Node node) {
    return has_some_.Contains(node) ? std::move(lists_.extract(node).mapped()) : std::vector<Node>();
  }

  void Give(Node node, std::vector<Node> tracked) {
    if (tracked.empty() || node == kNoNode) return;
    has_some_.Insert(node);
    std::vector<Node>& list = lists_[node];
    if (list.size() < tracked.size()) list.swap(tracked);
    list.insert(list.end(), tracked.begin(), tracked.end());
  }

 private:
  NodeSet has_some_;
  std::unordered_map<Node, std::vector<Node>> lists_;
};

}  // namespace heapcensus
