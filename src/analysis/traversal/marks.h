#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "analysis/traversal/traverse.h"
#include "graph/heap_graph.h"
#include "graph/node_set.h"

namespace heapcensus {

/// Which objects are live, and what every later analysis needs to know about them.
struct Marks {
  Marks(Node limit, unsigned spare_bits)
      : live(limit), shared(limit, spare_bits), only_soft(limit, spare_bits) {}

  /// A soft or finalizer edge counts only if nothing holds its referent strongly.
  bool InGraph(Node to, Edge edge) const { return edge.kind != EdgeKind::kSoft || only_soft.Contains(to); }

  /// In ascending order, within those pages of `shared`.
  template <class Visit>
  void ForEachShared(Visit&& visit, std::size_t first_page = 0,
                     std::size_t end_page = ~std::size_t{0}) const {
    shared.ForEachInPages(first_page, end_page, [&](Node node) {
      while (!live.Contains(node)) ++node;
      visit(node);
    });
  }

  NodeSet live;
  /// Roots, Class objects with instances, and objects with several references to them. Every other live
  /// object has exactly one.
  NodeSet shared;
  NodeSet only_soft;  ///< Live, but not strongly reachable.
  std::uint64_t shared_count = 0;
  std::vector<Tally> by_class;
  Tally total;
  std::vector<Node> examples;  ///< By class, one of its instances.
  std::vector<Node> large;     ///< Those over kLargeBytes, in ascending order.

  static constexpr std::uint64_t kLargeBytes = 256 << 10;
};

template <HeapGraph Heap>
class Marker {
 public:
  Marker(const Heap& heap, Supervisor& supervisor)
      : heap_(heap),
        supervisor_(supervisor),
        marks_(heap.NodeLimit(), heap.SpareNodeBits()),
        soft_once_(heap.NodeLimit()),
        soft_twice_(heap.NodeLimit(), heap.SpareNodeBits()) {
    for (unsigned i = 0; i < supervisor.Threads(); ++i) workers_.emplace_back(heap.NodeLimit());
  }

  Marks Run() && {
    for (const Root& root : heap_.Roots()) {
      Reach(workers_[0], root.node);
      marks_.shared.Insert(root.node);
    }
    Spread();
    strong_phase_ = false;
    soft_once_.ForEach([&](Node referent) {
      if (marks_.live.Contains(referent)) return;
      Reach(workers_[0], referent);
      if (soft_twice_.Contains(referent)) marks_.shared.Insert(referent);
    });
    Spread();
    marks_.by_class.resize(heap_.ClassCount());
    marks_.examples.resize(heap_.ClassCount(), kNoNode);
    for (const WorkerState& worker : workers_) {
      for (const auto& [id, node] : worker.examples) marks_.examples[id] = node;
      for (ClassId id = 0; id < worker.by_class.size(); ++id) marks_.by_class[id] += worker.by_class[id];
      marks_.large.insert(marks_.large.end(), worker.large.begin(), worker.large.end());
    }
    std::ranges::sort(marks_.large);
    for (const Tally& tally : marks_.by_class) marks_.total += tally;
    marks_.shared_count = marks_.shared.Count();
    supervisor_.NotePeakMemory();
    return std::move(marks_);
  }

 private:
  struct alignas(64) WorkerState {
    explicit WorkerState(Node limit) : work(limit) {}
    WorkList work;
    std::vector<Tally> by_class;
    std::vector<Node> large;
    std::vector<std::pair<ClassId, Node>> examples;
  };

  void Reach(WorkerState& worker, Node node) {
    // First, so that another thread never takes the object for a strong one.
    if (!strong_phase_ && !marks_.live.Contains(node)) [[unlikely]]
      marks_.only_soft.InsertAtomically(node);
    if (together_ ? marks_.live.InsertAtomically(node) : marks_.live.Insert(node))
      return worker.work.Push(node);
    marks_.shared.InsertAtomically(node);
  }

  [[gnu::noinline]] void FollowSoft(WorkerState& worker, Node to) {
    if (marks_.live.Contains(to) && !marks_.only_soft.Contains(to)) return;
    if (!strong_phase_) return Reach(worker, to);
    if (!soft_once_.InsertAtomically(to)) soft_twice_.InsertAtomically(to);
  }

  [[gnu::noinline]] void MeetClass(WorkerState& worker, ClassId id, Node example) {
    worker.examples.emplace_back(id, example);
    if (id >= worker.by_class.size()) worker.by_class.resize(heap_.ClassCount());
    const Node object = heap_.ClassObject(id);
    if (object == kNoNode) return;
    Reach(worker, object);
    marks_.shared.InsertAtomically(object);
  }

  void Spread() {
    WorkSharing<Node> sharing;
    supervisor_.Parallel(static_cast<unsigned>(workers_.size()), [&](WorkerId given) {
      WorkerState& worker = workers_[given.index];
      const auto enter = [&](Node node, const typename Heap::Object& object) {
        if (object.bytes > Marks::kLargeBytes) [[unlikely]]
          worker.large.push_back(node);
        if (object.class_id >= worker.by_class.size() || worker.by_class[object.class_id].count == 0)
            [[unlikely]]
          MeetClass(worker, object.class_id, node);
        worker.by_class[object.class_id].Add(object.bytes);
        return true;
      };
      const auto follow = [&](Node /*from*/, Node to, Edge edge) {
        edge.kind != EdgeKind::kSoft ? Reach(worker, to) : FollowSoft(worker, to);
      };
      Pacer pacer(supervisor_);
      Flood(heap_.ForThread(given.reader), worker.work, pacer, enter, follow, &sharing);
    });
  }

  const Heap& heap_;
  Supervisor& supervisor_;
  Marks marks_;
  NodeSet soft_once_;  // Referents that were not live when the strong phase met them.
  NodeSet soft_twice_;
  std::deque<WorkerState> workers_;
  bool together_ = supervisor_.Threads() > 1;
  bool strong_phase_ = true;
};

template <HeapGraph Heap>
Marks Mark(const Heap& heap, Supervisor& supervisor) {
  return Marker<Heap>(heap, supervisor).Run();
}

}  // namespace heapcensus
