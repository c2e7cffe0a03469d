#include "analysis/paths/skeleton_routes.h"

#include <algorithm>

namespace heapcensus {
namespace {

Label LinkInto(LiveHeap& live, const Skeleton& tree, const Skeleton::TreeNode& tree_node) {
  if (tree_node.parent == Skeleton::kNone) return 0;
  return tree_node.role != Skeleton::Role::kChild
             ? live.labels.links.Of({LinkKind::kFurther})
             : live.EdgeLabel(tree[tree_node.parent].node, tree_node.edge(), tree_node.node);
}

Origin OriginAt(const Skeleton::TreeNode& start) {
  if (start.role == Skeleton::Role::kRoot) return {Origin::Kind::kRoot, static_cast<RootKind>(start.field)};
  return {start.role == Skeleton::Role::kStackOwner ? Origin::Kind::kStack : Origin::Kind::kStatic};
}

}  // namespace

Trail TrailTo(LiveHeap& live, const Skeleton& tree, Node node) {
  Trail trail;
  for (Skeleton::Index at = tree.Find(node); at != Skeleton::kNone; at = tree[at].parent) {
    const Skeleton::TreeNode& tree_node = tree[at];
    trail.origin = OriginAt(tree_node);
    if (tree_node.role == Skeleton::Role::kStackOwner) {
      trail.thread = tree_node.node;
      break;
    }
    trail.hops.push_back({live.labels.links[LinkInto(live, tree, tree_node)],
                          live.labels.types[live.TypeLabel(tree_node.node)]});
    trail.nodes.push_back(tree_node.node);
    trail.edges.push_back(tree_node.edge());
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
  shapes_.Count(shapes_.Step(spot.shape, live_.EdgeLabel(from, edge, to), to, false), spot.thread, 1);
}

Routes SkeletonRoutes::Finish(std::uint32_t top) const { return shapes_.Finish(top); }

SkeletonRoutes::Spot SkeletonRoutes::SpotOf(Skeleton::Index index) {
  std::optional<Spot>& known = spots_.at(index);
  if (!known) known = Describe(tree_[index]);
  return *known;
}

SkeletonRoutes::Spot SkeletonRoutes::Describe(const Skeleton::TreeNode& tree_node) {
  if (tree_node.parent == Skeleton::kNone)
    return {shapes_.Start(OriginAt(tree_node), 0, tree_node.node),
            OriginAt(tree_node).is_thread() ? tree_node.node : kNoNode};
  const Skeleton::TreeNode& parent = tree_[tree_node.parent];
  const Label link = LinkInto(live_, tree_, tree_node);
  if (parent.role == Skeleton::Role::kStackOwner)
    return {shapes_.Start({Origin::Kind::kStack}, link, tree_node.node), parent.node};
  const Spot above = SpotOf(tree_node.parent);
  return {shapes_.Step(above.shape, link, tree_node.node, live_.marks.only_soft.Contains(tree_node.node)),
          above.thread};
}

Route UsualRoute(LiveHeap& live, const Skeleton& tree, const std::vector<Node>& nodes) {
  SkeletonRoutes routes(live, tree);
  for (const Node node : nodes) routes.Add(node, 1);
  Route route = routes.Finish(1).listed.at(0).route;
  // In a list, the example would be the first link.
  if (nodes.size() == 1 && route.hops.back().type == live.labels.types[live.TypeLabel(nodes[0])])
    route.hops.back().id = live.IdOf(nodes[0]);
  return route;
}

}  // namespace heapcensus
