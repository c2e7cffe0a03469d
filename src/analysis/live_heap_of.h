#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/classes/groups.h"
#include "analysis/classes/reachable.h"
#include "analysis/classes/referrers.h"
#include "analysis/classes/retained.h"
#include "analysis/dominators/large_retainers.h"
#include "analysis/dominators/retained_together.h"
#include "analysis/dominators/retainers_over.h"
#include "analysis/leaks/suspect_search.h"
#include "analysis/live_heap.h"
#include "analysis/paths/instance_routes.h"
#include "analysis/paths/skeleton_search.h"
#include "graph/class_list.h"

namespace heapcensus {

/// This instantiates every loop over the heap, which takes the compiler a while. So each kind of heap does it
/// in one file.
template <HeapGraph Heap>
class LiveHeapOf final : public LiveHeap {
  decltype(std::declval<const Heap&>().ForThread(0)) reader_;  // A reference, or a reader of its own.

 public:
  /// Marks `graph`, which must outlive this.
  LiveHeapOf(const Heap& graph, Capabilities its_capabilities, Supervisor& its_supervisor)
      : LiveHeapOf(graph, 0, MarkAndDescribe(graph, its_supervisor), its_capabilities, its_supervisor) {}

  /// For a graph that has been marked before.
  LiveHeapOf(const Heap& graph, Marks its_marks, Capabilities its_capabilities, Supervisor& its_supervisor)
      : LiveHeapOf(graph, 0, std::make_shared<Marked>(Marked{std::move(its_marks), ClassesOf(graph)}),
                   its_capabilities, its_supervisor) {}

  std::unique_ptr<LiveHeap> ForThread(unsigned reader) const override {
    std::unique_ptr<LiveHeap> other(new LiveHeapOf(heap, reader, marked_, capabilities, supervisor));
    other->secrets = secrets;
    other->own_code = own_code;
    other->tracked = tracked;
    return other;
  }

  Skeleton PathsTo(const std::vector<Node>& targets, const SearchRules& rules) const override {
    return SkeletonSearch(*this, path_limits_, rules).To(targets);
  }
  void ForEachInstance(const std::function<bool(ClassId)>& wanted,
                       const std::function<void(Node)>& visit) const override {
    std::vector<std::uint8_t> chosen(classes.size());
    for (ClassId id = 0; id < chosen.size(); ++id) chosen[id] = marks.by_class[id].count > 0 && wanted(id);
    if (std::ranges::count(chosen, 1) == 0) return;
    std::mutex mutex;
    ScanTogether(heap, marks.live, supervisor, [&](const Heap& own, Node node, unsigned /*worker*/) {
      if (chosen[own.Read(node).class_id] == 0) [[likely]]
        return;
      const std::lock_guard lock(mutex);
      visit(node);
    });
  }
  NodeSet InstancesOf(const std::vector<bool>& wanted) const override {
    NodeSet instances(NodeLimit());
    ScanTogether(heap, marks.live, supervisor, [&](const Heap& own, Node node, unsigned /*worker*/) {
      if (wanted[own.Read(node).class_id]) instances.Insert(node);
    });
    return instances;
  }

  Retained RetainedTogether(NodeSet members) const override {
    return heapcensus::RetainedTogether(*this, std::move(members));
  }
  std::vector<std::uint64_t> RetainedBy(Groups& groups) override {
    return RetainedBytesBy(groups, heap, marks, supervisor);
  }
  ReferrersFound Referrers(const std::vector<bool>& subject, std::uint32_t depth, bool weighs) override {
    return ReferrerSearch<Heap>(heap, marks, supervisor, weighs).Run(subject, depth);
  }

  std::uint64_t Reachable(ClassId id) override { return ReachableBytes(heap, marks, id, supervisor); }
  Routes RoutesToInstances(const std::vector<bool>& subject, std::uint32_t top) override {
    return heapcensus::RoutesToInstances(*this, subject, top);
  }
  SuspectsFound Suspects(Grouping grouping, const SuspectLimits& limits) override {
    path_limits_ = limits.skeleton;
    return SuspectSearch(*this, limits).Run(grouping);
  }
  void ForEachRetained(const OnRetained& visit) override { DominatorTree().ForEachRetained(visit); }
  bool ForEachRetainerOver(std::uint64_t bytes, const OnRetained& visit) override {
    return RetainersOver<Heap>(*this, bytes).Run(visit);
  }
  bool ForEachLargeRetainer(double share, const OnRetained& visit) override {
    return heapcensus::ForEachLargeRetainer(*this, share, visit);
  }
  bool HasDominators() const override { return dominators_.has_value(); }
  void DropCaches() override {
    dominators_.reset();
    paths_.reset();
  }

  const Dominators<Heap>& DominatorTree() { return dominators_ ? *dominators_ : dominators_.emplace(*this); }
  const ShortestPaths<Heap>& AllPaths() { return paths_ ? *paths_ : paths_.emplace(*this); }

  Node NodeLimit() const override { return heap.NodeLimit(); }
  unsigned SpareNodeBits() const override { return heap.SpareNodeBits(); }
  std::span<const Root> Roots() const override { return heap.Roots(); }
  const SideEdges& Stacks() const override { return heap.Stacks(); }
  std::uint64_t AddressOf(Node node) const override {
    if constexpr (requires { heap.AddressOf(node); }) return heap.AddressOf(node);
    return node + 1;
  }
  std::optional<ObjectModel> Model() const override {
    if constexpr (requires { heap.Model(); }) return heap.Model();
    return std::nullopt;
  }
  void Prefetch(Node node) const override { heap.Prefetch(node); }
  ClassId ClassOf(Node node) const override { return heap.Read(node).class_id; }
  std::uint64_t BytesOf(Node node) const override { return heap.Read(node).bytes; }
  bool IsClassObject(Node node) const override { return heap.IsClassObject(heap.Read(node)); }
  void ForEachEdge(Node node, const std::function<void(Node, Edge)>& on_edge) const override {
    ForAllEdges(heap, heap.Read(node), on_edge);
  }
  std::string FieldName(Node node, Edge edge) const override { return heap.FieldName(node, edge); }
  Node ReferenceIn(Node node, std::uint32_t key) const override { return heap.ReferenceIn(node, key); }
  std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const override {
    return heap.BitsIn(node, field);
  }
  std::optional<ArrayView> Array(Node node) const override {
    return node == kNoNode ? std::nullopt : heap.ArrayOf(node);
  }
  Node ElementOf(Node array, std::uint32_t index) const override { return heap.ElementOf(array, index); }
  std::string ThreadName(Node thread) const override { return heap.ThreadName(thread); }
  std::vector<StackFrame> FramesOf(Node thread) const override { return heap.FramesOf(thread); }
  ClassLayout ReadLayout(ClassId id) const override { return heap.LayoutOf(id); }

  const Heap& heap = reader_;

 private:
  LiveHeapOf(const Heap& graph, unsigned reader, std::shared_ptr<const Marked> marked,
             Capabilities its_capabilities, Supervisor& its_supervisor)
      : LiveHeap(std::move(marked), its_capabilities, its_supervisor), reader_(graph.ForThread(reader)) {
    IndexClasses([&](ClassId id) { return heap.ClassObject(id); });
  }

  static std::shared_ptr<const Marked> MarkAndDescribe(const Heap& graph, Supervisor& its_supervisor) {
    // In this order, since marking may meet further classes.
    return std::make_shared<Marked>(Marked{Mark(graph, its_supervisor), ClassesOf(graph)});
  }

  SkeletonLimits path_limits_;
  std::optional<Dominators<Heap>> dominators_;
  std::optional<ShortestPaths<Heap>> paths_;
};

}  // namespace heapcensus
