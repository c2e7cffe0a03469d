#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/byte_sampler.h"
#include "analysis/dominators/dominators.h"
#include "analysis/dominators/retainer_tree.h"

namespace heapcensus {

/// Fills a RetainerTree from the dominator tree, so that all its sums are exact.
template <HeapGraph Heap>
class DominatorGrouper {
 public:
  using Id = RetainerTree::Id;

  /// `large` has the objects that retain enough to be suspects.
  DominatorGrouper(LiveHeapOf<Heap>& live, const Dominators<Heap>& dominators, const NodeSet& large,
                   RetainerTree& tree)
      : live_(live), dominators_(dominators), large_(large), tree_(tree) {}

  /// Counts every object in its group, and gives the groups their samples. Throws RetainerTree::Full.
  void Fill() {
    constexpr std::uint64_t kSamples = 512;
    ByteSampler sampler(live_.total.bytes, kSamples);
    Search([&](DepthFirst<Heap, Place>& search, std::uint64_t bytes) {
      tree_.Count(search[search.top()].payload.group, {1, bytes});
      for (std::uint32_t samples = sampler.Pass(bytes); samples > 0; --samples) {
        for (std::uint32_t at = search.top(); at != 0; at = search[at].payload.frame_in_parent)
          tree_.AddSample(search[at].payload.group, search[at].node);
      }
    });
  }

  /// After Fill.
  NodeSet MembersOf(const std::vector<Id>& groups) {
    NodeSet members = live_.NewSet();
    Search([&](DepthFirst<Heap, Place>& search, std::uint64_t /*bytes*/) {
      if (std::ranges::count(groups, search[search.top()].payload.group) > 0)
        members.Insert(search[search.top()].node);
    });
    return members;
  }

 private:
  struct Place {
    Id group;
    std::uint32_t frame_in_parent;  // Of a dominator in the parent group.
  };

  /// Told of each object, which is in the top frame, with its size.
  using OnPlaced = std::function<void(DepthFirst<Heap, Place>&, std::uint64_t)>;

  struct Visitor {
    DominatorGrouper& self;
    const OnPlaced& on_placed;
    DepthFirst<Heap, Place> search;
    SharedIndex shared_seen{};

    void Enter(const typename Heap::Object& object, Edge edge, bool is_shared) {
      const std::uint32_t top = search.top();
      const Node node = search[top].node;
      const std::uint32_t dominator = self.dominators_.FrameOfDominator(search, is_shared, shared_seen);
      RetainerTree::Member member = MemberOf(self.live_, node, object, self.large_.Contains(node));
      // Which of several references the search took is chance, and must not split a group. A collection is
      // shared only by its own views, as a rule.
      if (dominator != 0 && dominator == top - 1 &&
          (!is_shared || member.is_large || self.live_.RoleOf(object.class_id) == Role::kCollection))
        member.link = self.live_.EdgeLabel(search[dominator].node, edge, node);
      const Place above = search[dominator].payload;
      const Id group = self.tree_.Place(above.group, member);
      const bool beside = group == above.group || self.tree_.IsFlat(above.group);
      search[top].payload = {group, beside ? above.frame_in_parent : dominator};
      on_placed(search, object.bytes);
    }
    void Meet(Node /*node*/) {}
    void Leave() {}
  };

  void Search(const OnPlaced& on_placed) {
    Visitor visitor{*this, on_placed, DepthFirst<Heap, Place>(live_)};
    visitor.search.Run(visitor);
  }

  LiveHeapOf<Heap>& live_;
  const Dominators<Heap>& dominators_;
  const NodeSet& large_;
  RetainerTree& tree_;
};

}  // namespace heapcensus
