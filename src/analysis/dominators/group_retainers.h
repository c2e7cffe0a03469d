#pragma once

#include "analysis/dominators/dominators.h"
#include "analysis/dominators/retainer_tree.h"

namespace heapcensus {

/// Fills a RetainerTree in one search.
template <HeapGraph Heap>
class RetainerGrouper {
 public:
  RetainerGrouper(LiveHeap<Heap>& live, const Dominators<Heap>& dominators, const NodeSet& large,
                  RetainerTree& tree)
      : live_(live), dominators_(dominators), large_(large), tree_(tree), search_(live) {}

  void Run() { search_.Run(*this); }

  void Enter(const typename Heap::Object& object, Edge edge, bool is_shared) {
    const std::uint32_t top = search_.top();
    const Node node = search_[top].node;
    const std::uint32_t dominator = dominators_.FrameOfDominator(search_, is_shared, shared_seen_);
    RetainerTree::Member member{0,
                                live_.TypeLabel(node, object),
                                live_.ClassLabel(object),
                                object.bytes,
                                large_.Contains(node),
                                live_.heap.IsClassObject(object),
                                live_.IsLoader(object),
                                live_.IsThread(object)};
    // Which of several references the search took is chance, and must not split a group.
    if (dominator != 0 && dominator == top - 1 && (!is_shared || member.is_large)) {
      member.field = live_.EdgeLabel(search_[dominator].node, edge, node);
      member.is_local = edge.kind == EdgeKind::kStack;
    }
    const Place above = search_[dominator].payload;
    const RetainerTree::Id group = tree_.Add(above.group, member);
    const bool beside = group == above.group || tree_.IsFlat(above.group);
    search_[top].payload = {group, beside ? above.frame_in_parent : dominator};
    for (bytes_seen_ += object.bytes; bytes_seen_ > next_sample_;
         next_sample_ += live_.total.bytes / kSamples + 1) {
      for (std::uint32_t at = top; at != 0; at = search_[at].payload.frame_in_parent) {
        tree_.AddSample(search_[at].payload.group, search_[at].node);
      }
    }
  }
  void Meet(Node /*node*/) {}
  void Leave() {}

 private:
  // Spread evenly over the bytes, so that a group's samples are weighted by what they retain.
  static constexpr std::uint64_t kSamples = 512;

  struct Place {
    RetainerTree::Id group;
    std::uint32_t frame_in_parent;  // Of a dominator in the parent group.
  };

  LiveHeap<Heap>& live_;
  const Dominators<Heap>& dominators_;
  const NodeSet& large_;
  RetainerTree& tree_;
  DepthFirst<Heap, Place> search_;
  std::uint32_t shared_seen_ = 0;
  std::uint64_t bytes_seen_ = 0;
  std::uint64_t next_sample_ = 0;
};

/// Where there would be too many groups, as in a syntax tree, fewer levels are told apart.
template <HeapGraph Heap>
RetainerTree GroupRetainers(LiveHeap<Heap>& live, const Dominators<Heap>& dominators,
                            RetainerTree::Limits limits = {}) {
  NodeSet large(live.heap.NodeLimit(), live.heap.SpareNodeBits());
  dominators.ForEachRetained([&](Node node, std::uint64_t bytes) {
    if (bytes * 10 > live.total.bytes) large.Insert(node);
    return false;
  });
  limits.groups = std::max(limits.groups, static_cast<std::uint32_t>(live.total.count / 32));
  for (;; limits.depth /= 2) {
    if (limits.depth <= 1) limits.groups = std::numeric_limits<std::uint32_t>::max();
    try {
      RetainerTree tree(limits);
      RetainerGrouper<Heap>(live, dominators, large, tree).Run();
      tree.Finish();
      return tree;
    } catch (const RetainerTree::Full&) {
      continue;
    }
  }
}

}  // namespace heapcensus
