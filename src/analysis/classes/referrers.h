#pragma once

#include <vector>

#include "analysis/classes/level_tally.h"
#include "analysis/traversal/marks.h"

// Referrer levels without reverse edges: each level is one scan of the live objects in address order,
// which asks of every reference whether it leads into the level before.
namespace heapcensus {

inline std::uint64_t EstimateReferrersMemory(const Marks& marks, unsigned spare_node_bits) {
  return (marks.live.ResidentBytes() >> spare_node_bits) * 3;
}

template <HeapGraph Heap>
class ReferrerSearch {
 public:
  ReferrerSearch(const Heap& heap, const Marks& marks, Supervisor& supervisor)
      : heap_(heap), marks_(marks), supervisor_(supervisor), pacer_(supervisor), in_a_level_(NewSet()) {}

  /// `subject` says for each class whether its instances are asked about.
  Referrers Run(const std::vector<bool>& subject, const std::vector<ClassInfo>& classes, std::uint32_t depth,
                std::uint32_t top) {
    Referrers referrers;
    NodeSet targets = Instances(subject);
    referrers.roots = RootsOf(targets);
    referrers.levels.resize(depth);
    for (ReferrerLevel& level : referrers.levels) {
      LevelTally tally(heap_.ClassCount());
      NodeSet holders = Holders(targets, tally);
      level = tally.Finish(classes, top, [&](Node node, Edge edge) { return heap_.FieldName(node, edge); });
      level.roots = RootsOf(holders);
      supervisor_.NotePeakMemory();
      if (level.rows.empty()) break;
      targets = std::move(holders);
    }
    return referrers;
  }

 private:
  NodeSet NewSet() const { return NodeSet(heap_.NodeLimit(), heap_.SpareNodeBits()); }

  /// The processor's own prefetching stops at every page's end.
  template <class Visit>
  void Scan(Visit visit) {
    constexpr Node kAhead = 128;
    const Node last = heap_.NodeLimit() - 1;
    marks_.live.ForEach([&](Node node) {
      pacer_.Step();
      heap_.Prefetch(std::min(node + kAhead, last));
      visit(node);
    });
  }

  [[gnu::flatten]] NodeSet Instances(const std::vector<bool>& subject) {
    NodeSet instances = NewSet();
    Scan([&](Node node) {
      if (subject[heap_.Read(node).class_id]) instances.Insert(node);
    });
    return instances;
  }

  [[gnu::flatten]] NodeSet Holders(const NodeSet& targets, LevelTally& tally) {
    NodeSet holders = NewSet();
    Scan([&](Node node) {
      if (in_a_level_.Contains(node)) return;
      const auto object = heap_.Read(node);
      bool holds = false;
      std::uint32_t position = 0;
      do {
        position = heap_.ForEachEdge(object, position, [&](Node to, Edge edge) {
          if (edge.kind == EdgeKind::kStack || edge.kind == EdgeKind::kInternal) return;
          if (!targets.Contains(to) || !marks_.InGraph(to, edge)) return;
          tally.AddReference(object.class_id, node, edge);
          holds = true;
        });
      } while (position != 0);
      if (!holds) return;
      tally.AddObject(object.class_id, object.bytes);
      holders.Insert(node);
      in_a_level_.Insert(node);
    });
    return holders;
  }

  std::vector<RootRow> RootsOf(const NodeSet& held) const {
    return RootsHolding(
        heap_.Roots(), heap_.Stacks(), [&](Node node) { return marks_.live.Contains(node); },
        [&](Node node) { return held.Contains(node); }, [&](Node node) { return heap_.ThreadName(node); });
  }

  const Heap& heap_;
  const Marks& marks_;
  Supervisor& supervisor_;
  Pacer pacer_;
  NodeSet in_a_level_;
};

}  // namespace heapcensus
