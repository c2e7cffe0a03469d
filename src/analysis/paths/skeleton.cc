#include "analysis/paths/skeleton.h"

#include <algorithm>
#include <utility>

namespace heapcensus {

Skeleton::Index Skeleton::Prune(Index first_waiting) {
  std::vector<Index> moved(first_waiting, kNone);
  for (Index at = size(); at-- > 0;) {
    const TreeNode& tree_node = nodes_[at];
    if (at < first_waiting && !tree_node.kept && moved[at] == kNone) continue;
    if (at < first_waiting) moved[at] = 0;
    if (tree_node.parent < first_waiting) moved[tree_node.parent] = 0;
  }
  Index end = 0;
  const auto keep = [&](Index at, Index gap) {
    TreeNode& tree_node = nodes_[end++] = nodes_[at];
    if (tree_node.parent != kNone)
      tree_node.parent = tree_node.parent < first_waiting ? moved[tree_node.parent] : tree_node.parent - gap;
  };
  for (Index at = 0; at < first_waiting; ++at) {
    if (moved[at] == kNone) continue;
    moved[at] = end;
    keep(at, 0);
  }
  const Index new_first = end;
  for (Index at = first_waiting; at < size(); ++at) keep(at, first_waiting - new_first);
  nodes_.truncate(end);
  return new_first;
}

void Skeleton::IndexNodes() {
  *this = Copy();  // Gives back the room of the queue.
  for (Index at = 0; at < size(); ++at) {
    if (nodes_[at].role != Role::kStackOwner) by_node_.push_back(at);
  }
  std::ranges::sort(by_node_, {}, [&](Index at) { return nodes_[at].node; });
}

Skeleton Skeleton::Copy() const {
  Skeleton copy;
  copy.nodes_ = MappedVector<TreeNode>(nodes_.size());
  std::ranges::copy(nodes_, copy.nodes_.begin());
  copy.by_node_ = by_node_;
  copy.samples = samples;
  return copy;
}

Skeleton::Index Skeleton::Find(Node node) const {
  const auto found = std::ranges::lower_bound(by_node_, node, {}, [&](Index at) { return nodes_[at].node; });
  return found != by_node_.end() && nodes_[*found].node == node ? *found : kNone;
}

}  // namespace heapcensus
