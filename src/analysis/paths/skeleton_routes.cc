#include "analysis/paths/skeleton_routes.h"

#include <algorithm>

namespace heapcensus {
namespace {

Label LinkInto(LiveObjects& live, const Skeleton& tree, const Skeleton::Joint& joint) {
  if (joint.parent == Skeleton::kNoJoint) return 0;
  return joint.role != Skeleton::Role::kChild
             ? live.labels.links.Of({LinkKind::kFurther})
             : live.EdgeLabel(tree[joint.parent].node, joint.edge(), joint.node);
}

Origin OriginAt(const Skeleton::Joint& start) {
  if (start.role == Skeleton::Role::kRoot) return {Origin::Kind::kRoot, static_cast<RootKind>(start.field)};
  return {start.role == Skeleton::Role::kStackOwner ? Origin::Kind::kStack : Origin::Kind::kStatic};
}

}  // namespace

Trail TrailTo(LiveObjects& live, const Skeleton& tree, Node node) {
  Trail trail;
  for (Skeleton::Index at = tree.Find(node); at != Skeleton::kNoJoint; at = tree[at].parent) {
    const Skeleton::Joint& joint = tree[at];
    trail.origin = OriginAt(joint);
    if (joint.role == Skeleton::Role::kStackOwner) {
      trail.thread = joint.node;
      break;
    }
    trail.hops.push_back(
        {live.labels.links[LinkInto(live, tree, joint)], live.labels.types[live.TypeLabel(joint.node)]});
    trail.nodes.push_back(joint.node);
    trail.edges.push_back(joint.edge());
  }
  std::ranges::reverse(trail.hops);
  std::ranges::reverse(trail.nodes);
  std::ranges::reverse(trail.edges);
  return trail;
}

void SkeletonRoutes::Add(Node node, std::uint64_t bytes) {
  const Spot spot = SpotOf(tree_.Find(node));
  shapes_.Count(spot.shape, spot.thread, bytes);
}

void SkeletonRoutes::AddThrough(Node from, Edge edge, Node to) {
  const Spot spot = SpotOf(tree_.Find(from));
  shapes_.Count(shapes_.Step(spot.shape, live_.EdgeLabel(from, edge, to), live_.TypeLabel(to), false),
                spot.thread, 1);
}

Routes SkeletonRoutes::Finish(std::uint32_t top) const {
  return shapes_.Finish(top, [&](Node thread) { return live_.reader.ThreadName(thread); });
}

SkeletonRoutes::Spot SkeletonRoutes::SpotOf(Skeleton::Index index) {
  std::optional<Spot>& known = spots_.at(index);
  if (!known) known = Describe(tree_[index]);
  return *known;
}

SkeletonRoutes::Spot SkeletonRoutes::Describe(const Skeleton::Joint& joint) {
  const Label type = live_.TypeLabel(joint.node);
  if (joint.parent == Skeleton::kNoJoint)
    return {shapes_.Start(OriginAt(joint), 0, type), OriginAt(joint).is_thread() ? joint.node : kNoNode};
  const Skeleton::Joint& parent = tree_[joint.parent];
  const Label link = LinkInto(live_, tree_, joint);
  if (parent.role == Skeleton::Role::kStackOwner)
    return {shapes_.Start({Origin::Kind::kStack}, link, type), parent.node};
  const Spot above = SpotOf(joint.parent);
  return {shapes_.Step(above.shape, link, type, live_.marks.only_soft.Contains(joint.node)), above.thread};
}

Route UsualRoute(LiveObjects& live, const Skeleton& tree, const std::vector<Node>& nodes) {
  SkeletonRoutes routes(live, tree);
  for (const Node node : nodes) routes.Add(node, 1);
  return routes.Finish(1).listed.at(0).route;
}

}  // namespace heapcensus
