#pragma once

#include <vector>

#include "analysis/tally.h"
#include "analysis/traversal/traverse.h"
#include "graph/node_set.h"

namespace heapcensus {

/// Which objects are live, and what every later analysis needs to know about them.
struct Marks {
  explicit Marks(Node limit) : live(limit), shared(limit), only_soft(limit) {}

  /// A soft or finalizer edge counts only if nothing holds its referent strongly.
  bool InGraph(Node to, Edge edge) const { return edge.kind != EdgeKind::kSoft || only_soft.Contains(to); }

  NodeSet live;
  /// Roots, Class objects with instances, and objects with several references to them. Every other live
  /// object has exactly one.
  NodeSet shared;
  NodeSet only_soft;  ///< Live, but not strongly reachable.
  std::uint64_t shared_count = 0;
  std::vector<Tally> by_class;
};

template <HeapGraph Heap>
Marks Mark(const Heap& heap, Supervisor& supervisor) {
  Marks marks(heap.NodeLimit());
  WorkList work(heap.NodeLimit());
  MappedVector<Node> soft_referents;
  bool strong_phase = true;

  const auto share = [&](Node node) { marks.shared_count += marks.shared.Insert(node) ? 1 : 0; };
  const auto reach = [&](Node node) {
    if (!marks.live.Insert(node)) return share(node);
    if (!strong_phase) marks.only_soft.Insert(node);
    work.Push(node);
  };
  const auto reach_softly = [&](Node node) {
    if (!marks.live.Contains(node) || marks.only_soft.Contains(node)) reach(node);
  };
  const auto enter = [&](Node /*node*/, const typename Heap::Object& object) {
    if (object.class_id >= marks.by_class.size()) [[unlikely]]
      marks.by_class.resize(heap.ClassCount());
    Tally& tally = marks.by_class[object.class_id];
    if (tally.count == 0 && heap.ClassObject(object.class_id) != kNoNode) [[unlikely]] {
      reach(heap.ClassObject(object.class_id));
      share(heap.ClassObject(object.class_id));
    }
    tally.Add(object.bytes);
    return true;
  };
  const auto follow = [&](Node to, Edge edge) {
    if (edge.kind != EdgeKind::kSoft) {
      reach(to);
    } else if (!strong_phase) {
      reach_softly(to);
    } else if (!marks.live.Contains(to)) {
      soft_referents.push_back(to);
    }
  };

  for (const Root& root : heap.Roots()) {
    reach(root.node);
    share(root.node);
  }
  Flood(heap, work, supervisor, enter, follow);
  strong_phase = false;
  for (const Node referent : soft_referents) reach_softly(referent);
  Flood(heap, work, supervisor, enter, follow);

  marks.by_class.resize(heap.ClassCount());
  supervisor.NotePeakMemory();
  return marks;
}

}  // namespace heapcensus
