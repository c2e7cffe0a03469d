#include "analysis/dominators/object_tree.h"

#include <algorithm>

namespace heapcensus {

std::span<const ObjectTree::Pair> ObjectTree::PairsOf(std::span<const Pair> table, Node node) {
  const auto key = static_cast<std::uint32_t>(node);
  return {std::ranges::lower_bound(table, key, {}, &Pair::key),
          std::ranges::upper_bound(table, key, {}, &Pair::key)};
}

void ObjectTree::ForEachDominated(Node node, const std::function<void(Node)>& visit) const {
  for (const Pair& pair : PairsOf(tables_.dominated, node)) visit(pair.node);
  if (node == kNoNode) return;
  live_.ForEachEdge(node, [&](Node to, Edge edge) {
    if (live_.marks.InGraph(to, edge) && !live_.marks.shared.Contains(to)) visit(to);
  });
}

void ObjectTree::ForEachReferrer(Node node, const std::function<void(Node)>& visit) const {
  if (live_.marks.shared.Contains(node)) {
    const std::uint32_t first = tables_.first_referrers[ranks_[node]];
    for (std::uint32_t at = first; at < tables_.first_referrers[ranks_[node] + 1]; ++at) {
      if (at == first || tables_.referrers[at] != tables_.referrers[at - 1]) visit(tables_.referrers[at]);
    }
  } else if (EdgeBetween(DominatorOf(node), node).kind != EdgeKind::kSoft) {
    visit(DominatorOf(node));
  }
  for (const Pair& pair : PairsOf(tables_.references, node)) visit(pair.node);
}

Edge ObjectTree::EdgeBetween(Node from, Node to) const {
  if (live_.ReferenceCount(from) > 0 && live_.ClassObject(live_.ClassOf(from)) != to)
    return {EdgeKind::kElement};
  std::optional<Edge> found;
  live_.ForEachEdge(from, [&](Node target, Edge edge) {
    if (target == to && (!found || found->kind > edge.kind)) found = edge;
  });
  if (!found && live_.Follow(from, "referent") == to)
    return {EdgeKind::kSoft, live_.FieldOf(from, "referent")->key};
  return found.value_or(Edge{});
}

Node ObjectTree::ParentOf(Node node) const {
  if (live_.IsClassObject(node) && live_.Described(node) != LiveHeap::kNoClass &&
      live_.Stays(live_.Described(node)))
    return kNoNode;
  return live_.marks.shared.Contains(node) ? Widened(tables_.parents[ranks_[node]]) : DominatorOf(node);
}

// A run through a list keeps its ends, and so does any other path that is very long.
void ObjectTree::AddPath(Node target, Skeleton& tree) const {
  constexpr std::ptrdiff_t kLastSteps = 10;
  constexpr std::ptrdiff_t kFirstSteps = 50;
  struct Step {
    Node node;
    Node parent;
    bool has_gap_above = false;
  };
  std::vector<Step> steps;  // From the target upwards.
  const auto shorten = [&] {
    if (std::ssize(steps) <= kLastSteps + kFirstSteps) return;
    steps.erase(steps.begin() + kLastSteps, steps.end() - kFirstSteps);
    steps[kLastSteps - 1].has_gap_above = true;
  };
  std::size_t run = 0;
  Pacer pacer(live_.supervisor);
  for (Node node = target; node != kNoNode; node = steps.back().parent) {
    pacer.Step();
    const bool goes_on = !steps.empty() && live_.ClassOf(steps.back().node) == live_.ClassOf(node) &&
                         !live_.IsClassObject(node) && !live_.Array(node);
    run = goes_on ? run + 1 : 0;
    if (run > 2) steps.erase(steps.end() - 2);
    steps.push_back({node, ParentOf(node)});
    if (steps.size() > 4096) shorten();
    if (steps.back().parent != kNoNode && live_.IsThread(live_.ClassOf(steps.back().parent)) &&
        EdgeBetween(steps.back().parent, node).kind == EdgeKind::kStack)
      break;
  }
  shorten();

  using enum Skeleton::Role;
  if (const Step top = steps.back(); top.parent != kNoNode) {
    tree.Add(top.parent, Skeleton::kNone, {}, kStackOwner);
  } else {
    const ClassId described = live_.Described(top.node);
    const bool stays = described != LiveHeap::kNoClass && live_.Stays(described);
    const RootKind kind =
        stays ? RootKind::kJvm : std::ranges::find(live_.Roots(), top.node, &Root::node)->kind;
    tree.Add(top.node, Skeleton::kNone, {EdgeKind::kInternal, static_cast<std::uint32_t>(kind)},
             stays ? kClassRoot : kRoot);
    steps.pop_back();
  }
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    tree.Add(step->node, tree.size() - 1, EdgeBetween(step->parent, step->node),
             step->has_gap_above ? kFarChild : kChild);
}

Skeleton ObjectTree::PathsTo(const std::vector<Node>& targets) const {
  Skeleton tree;
  for (const Node target : targets) AddPath(target, tree);
  tree.IndexNodes();
  return tree;
}

}  // namespace heapcensus
