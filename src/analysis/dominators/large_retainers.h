#pragma once

#include "analysis/dominators/landmark_grouper.h"
#include "analysis/paths/skeleton_search.h"

namespace heapcensus {

/// See LiveHeap.
template <HeapGraph Heap>
bool ForEachLargeRetainer(LiveHeapOf<Heap>& live, double share, const OnRetained& visit) {
  constexpr double kSamplesOfTheSmallest = 200;
  SkeletonLimits sampling;
  sampling.samples = static_cast<std::uint64_t>(kSamplesOfTheSmallest / share);
  const Skeleton samples = SkeletonSearch(live, sampling).ToSamples();
  const Landmarks landmarks(live, samples, share, [&](const Skeleton::TreeNode& link) {
    if (link.parent == Skeleton::kNone || live.IsClassObject(link.node)) return false;
    const Node above = samples[link.parent].node;
    const auto is_inside = [&](Node node) {
      return live.RoleOf(live.ClassOf(node)) == Role::kPart || live.ReferenceCount(node) > 0;
    };
    return live.ClassOf(above) == live.ClassOf(link.node) || (is_inside(above) && is_inside(link.node));
  });
  RetainerTree tree({1, std::numeric_limits<std::uint32_t>::max()});
  LandmarkGrouper grouper(live, samples, landmarks, tree);
  grouper.Fill();
  tree.Finish();
  const auto& all = landmarks.all();
  bool has_all = landmarks.has_all();
  for (std::size_t i = all.size(); i-- > 0;) {
    // The tree merges an object into a dominator of its own class.
    if (const auto& group = tree[grouper.GroupOf(i)]; group.first != all[i].node || !group.is_large) {
      has_all = false;
      continue;
    }
    visit(all[i].node, all[i].above == Landmarks<Heap>::kNone ? kNoNode : all[all[i].above].node,
          tree[grouper.GroupOf(i)].retained.bytes);
  }
  return has_all;
}

}  // namespace heapcensus
