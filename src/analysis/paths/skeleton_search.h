#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/byte_sampler.h"
#include "analysis/live_heap.h"
#include "analysis/node_map.h"
#include "analysis/paths/search_rules.h"
#include "analysis/paths/skeleton.h"
#include "base/java_names.h"
#include "graph/side_edges.h"

namespace heapcensus {

/// Finds paths to a few objects in a few megabytes and a bit for each object, whatever the heap's shape.
///
/// It searches breadth first, in the rounds that ShortestPaths has, and finds equally short paths while its
/// queue has room. When that fills, arrays are read a batch at a time. When it is full, the search floods all
/// that the oldest objects lead to, without keeping the way: a path into such a part has a gap. Only objects
/// of common classes are flooded, since a rare one may be the owner that a report has to name.
template <HeapGraph Heap>
class SkeletonSearch {
 public:
  SkeletonSearch(const LiveHeapOf<Heap>& live, SkeletonLimits limits, SearchRules rules = {})
      : live_(live),
        heap_(live.heap),
        limits_(limits),
        rules_(std::move(rules)),
        seen_(live.NewSet()),
        flooding_(heap_.NodeLimit()),
        pacer_(live.supervisor) {}

  /// To objects that are picked at random, in proportion to their sizes.
  Skeleton ToSamples() && {
    sampler_.emplace(live_.total.bytes, limits_.samples);
    return Run();
  }

  /// To these live objects. It stops when it has found them.
  Skeleton To(const std::vector<Node>& targets) && {
    for (const Node node : targets) wanted_[node] = true;
    missing_ = wanted_.values().size() + rules_.more_wanted;
    return Run();
  }

 private:
  using Index = Skeleton::Index;
  using Role = Skeleton::Role;
  using Object = typename Heap::Object;

  static constexpr std::uint8_t kDeepest = 60;
  static constexpr Index kAhead = 12;

  bool is_done() const { return (!sampler_ && missing_ == 0) || tree_.visits >= rules_.most_visits; }

  Skeleton Run() {
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      if (live_.Stays(id)) Reach(live_.ClassObject(id), Skeleton::kNone, {}, Role::kClassRoot);
    }
    for (const Root& root : heap_.Roots()) {
      if (!rules_.cuts.BlocksRoot(root.node))
        Reach(root.node, Skeleton::kNone, {EdgeKind::kInternal, static_cast<std::uint32_t>(root.kind)},
              Role::kRoot);
    }
    room_ = tree_.size() + limits_.tree_nodes;
    Spread();
    while (!is_done() && rules_.locals != Locals::kNone &&
           (StartFromStacks(false) || (rules_.locals == Locals::kAll && StartFromStacks(true))))
      Spread();
    live_.supervisor.NotePeakMemory();
    tree_.Prune(tree_.size());
    tree_.IndexNodes();
    return std::move(tree_);
  }

  void Reach(Node node, Index parent, Edge edge, Role role) {
    if (seen_.Insert(node)) tree_.Add(node, parent, edge, role);
  }

  /// A path to a strongly held object is strong, and no path leads through a stack.
  bool Follows(bool from_soft, Node to, Edge edge) const {
    return edge.kind != EdgeKind::kStack &&
           ((!from_soft && edge.kind != EdgeKind::kSoft) || live_.marks.only_soft.Contains(to));
  }

  bool StartFromStacks(bool of_jdk_too) {
    bool started = false;
    Index owner = Skeleton::kNone;
    for (const SideEdges::Entry& local : heap_.Stacks()) {
      if (seen_.Contains(local.to) || !seen_.Contains(local.from) || is_done()) continue;
      if (!Follows(live_.marks.only_soft.Contains(local.from), local.to, {})) continue;
      const std::string method = heap_.FieldName(local.from, local.edge);
      if ((!of_jdk_too && (method.empty() || IsJdkName(method))) || rules_.cuts.BlocksLocalsOf(method))
        continue;
      if (owner == Skeleton::kNone || tree_[owner].node != local.from) {
        owner = tree_.size();
        tree_.Add(local.from, Skeleton::kNone, {}, Role::kStackOwner);
      }
      Reach(local.to, owner, local.edge, Role::kChild);
      started = true;
      if (tree_.size() - next_ < limits_.tree_nodes / 2) continue;
      Spread();
      owner = Skeleton::kNone;
    }
    return started;
  }

  [[gnu::flatten]] void Spread() {
    for (; next_ < tree_.size() && !is_done(); ++next_) {
      if (tree_.size() >= room_) [[unlikely]]
        MakeRoom();
      pacer_.Step();
      if (next_ + kAhead < tree_.size()) heap_.Prefetch(tree_[next_ + kAhead].node);
      const Role role = tree_[next_].role;
      if (role == Role::kStackOwner || role == Role::kFlooded) continue;
      const Object object = heap_.Read(tree_[next_].node);
      if (role != Role::kRest) {
        Place(object);
        tree_[next_].kept = IsOfInterest(tree_[next_].node, object);
        if (to_flood_ > 0 && FloodFrom(object)) [[unlikely]]
          continue;
      }
      Expand(object, role == Role::kRest ? tree_[next_].parent : next_,
             role == Role::kRest ? tree_[next_].field : 0);
    }
  }

  /// A long chain must not stay in the tree link by link, so a tree node may take its parent's place.
  void Place(const Object& object) {
    Skeleton::TreeNode& tree_node = tree_[next_];
    tree_node.class_id = object.class_id;
    if (tree_node.parent == Skeleton::kNone) return;
    const Skeleton::TreeNode& parent = tree_[tree_node.parent];
    tree_node.depth = static_cast<std::uint8_t>(parent.depth + 1);
    const bool in_a_run = parent.class_id == object.class_id && parent.role == Role::kChild &&
                          parent.kind == EdgeKind::kField && tree_node.kind == EdgeKind::kField &&
                          tree_[parent.parent].class_id == object.class_id && !heap_.IsClassObject(object);
    if (!in_a_run && tree_node.depth <= kDeepest) [[likely]]
      return;
    if (!in_a_run) tree_node.role = Role::kFarChild;
    tree_node.depth = parent.depth;
    tree_node.parent = parent.parent;
  }

  bool IsOfInterest(Node node, const Object& object) {
    ++tree_.visits;
    if (!sampler_) {
      const std::size_t met =
          (wanted_.Find(node) != nullptr ? 1 : 0) + (rules_.wants ? rules_.wants(node, object.class_id) : 0);
      missing_ -= met;
      return met > 0;
    }
    const std::uint32_t samples = sampler_->Pass(object.bytes);
    if (samples > 0) [[unlikely]]
      NoteSamples(node, samples);
    return samples > 0;
  }

  [[gnu::noinline]] void NoteSamples(Node node, std::uint32_t samples) { tree_.samples[node] = samples; }

  void Expand(const Object& object, Index tree_node, std::uint32_t position) {
    const Node node = tree_[tree_node].node;
    const bool soft = live_.marks.only_soft.Contains(node);
    const bool has_cuts = rules_.cuts.Concerns(object.class_id);
    const auto follow = [&](Node to, Edge edge) {
      if (has_cuts && rules_.cuts.BlocksField(object.class_id, edge, node)) [[unlikely]]
        return;
      if (Follows(soft, to, edge)) Reach(to, tree_node, edge, Role::kChild);
    };
    do {
      position = heap_.ForEachEdge(object, position, follow);
    } while (position != 0 && tree_.size() - next_ < limits_.tree_nodes / 16);
    if (position != 0) tree_.Add(node, tree_node, {EdgeKind::kElement, position}, Role::kRest);
    if (const Node type = live_.ClassObject(object.class_id); type != kNoNode) follow(type, {});
  }

  [[gnu::noinline]] void MakeRoom() {
    next_ = tree_.Prune(next_);
    const Index waiting = tree_.size() - next_;
    if (waiting > limits_.tree_nodes / 2 && to_flood_ == 0) to_flood_ = waiting - limits_.tree_nodes / 8;
    room_ = std::max(limits_.tree_nodes, tree_.size() + std::max(limits_.tree_nodes, tree_.size()) / 2);
  }

  bool IsCommon(const Object& object) const {
    constexpr std::uint64_t kLargeArrayBytes = 64 << 10;
    return live_.marks.by_class[object.class_id].count > limits_.tree_nodes / 32 &&
           object.bytes < kLargeArrayBytes && !heap_.IsClassObject(object) &&
           !rules_.cuts.Concerns(object.class_id);
  }

  /// False if the object is to be expanded as usual.
  [[gnu::noinline]] bool FloodFrom(const Object& start) {
    --to_flood_;
    if (!IsCommon(start)) return false;
    const Index origin = next_;
    const auto follow = [&](Node from, Node to, Edge edge) {
      if (Follows(live_.marks.only_soft.Contains(from), to, edge) && seen_.Insert(to)) flooding_.Push(to);
    };
    const auto enter = [&](Node node, const Object& object) {
      if (is_done()) return false;
      if (node != tree_[origin].node) {
        if (!IsCommon(object) && (tree_.size() < 2 * room_ || rules_.cuts.Concerns(object.class_id))) {
          tree_.Add(node, origin, {}, Role::kFarChild);
          return false;
        }
        if (IsOfInterest(node, object)) {
          tree_.Add(node, origin, {}, Role::kFlooded);
          tree_[tree_.size() - 1].kept = true;
        }
      }
      if (const Node type = live_.ClassObject(object.class_id); type != kNoNode) follow(node, type, {});
      return true;
    };
    flooding_.Push(tree_[origin].node);
    Flood(heap_, flooding_, pacer_, enter, follow);
    return true;
  }

  const LiveHeapOf<Heap>& live_;
  const Heap& heap_;
  SkeletonLimits limits_;
  SearchRules rules_;
  Skeleton tree_;
  Index next_ = 0;  // The first tree node that waits for its turn.
  Index room_ = 0;
  Index to_flood_ = 0;
  NodeSet seen_;
  WorkList flooding_;
  Pacer pacer_;
  std::optional<ByteSampler> sampler_;
  NodeMap<bool> wanted_;
  std::size_t missing_ = 0;
};

}  // namespace heapcensus
