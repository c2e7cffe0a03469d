// Referrer levels without reverse edges: each level is one scan of the live objects in address order, which
// asks of every reference whether it leads into the level before.

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/classes/level_tally.h"
#include "analysis/traversal/marks.h"

namespace heapcensus {

inline std::uint64_t EstimateReferrersMemory(const Marks& marks, unsigned spare_node_bits) {
  return (marks.live.ResidentBytes() >> spare_node_bits) * 3;
}

template <HeapGraph Heap>
class ReferrerSearch {
 public:
  ReferrerSearch(const Heap& heap, const Marks& marks, Supervisor& supervisor)
      : heap_(heap), marks_(marks), supervisor_(supervisor), in_a_level_(NewSet()) {}

  /// `subject` says for each class whether its instances are asked about.
  ReferrersFound Run(const std::vector<bool>& subject, std::uint32_t depth) {
    ReferrersFound found;
    NodeSet targets = Instances({subject.begin(), subject.end()});
    found.roots = RootsOf(targets);
    found.levels.resize(depth);
    for (ReferrersFound::Level& level : found.levels) {
      std::vector<LevelTally> tallies(supervisor_.Threads(), LevelTally(heap_.ClassCount()));
      NodeSet holders = Holders(targets, tallies);
      level = {LevelTally::Merge(tallies, [&](Node node, Edge edge) { return heap_.FieldName(node, edge); }),
               RootsOf(holders)};
      supervisor_.NotePeakMemory();
      if (level.classes.empty()) break;
      targets = std::move(holders);
    }
    return found;
  }

 private:
  NodeSet NewSet() const { return NodeSet(heap_.NodeLimit(), heap_.SpareNodeBits()); }

  NodeSet Instances(const std::vector<std::uint8_t>& subject) {
    NodeSet instances = NewSet();
    ScanTogether(heap_, marks_.live, supervisor_, [&](const Heap& heap, Node node, unsigned /*hand*/) {
      if (subject[heap.Read(node).class_id] != 0) instances.Insert(node);
    });
    return instances;
  }

  NodeSet Holders(const NodeSet& targets, std::vector<LevelTally>& tallies) {
    NodeSet holders = NewSet();
    ScanTogether(heap_, marks_.live, supervisor_, [&](const Heap& heap, Node node, unsigned hand) {
      if (in_a_level_.Contains(node)) return;
      const auto object = heap.Read(node);
      bool holds = false;
      ForAllEdges(heap, object, [&](Node to, Edge edge) {
        if (edge.kind == EdgeKind::kStack || edge.kind == EdgeKind::kInternal || !targets.Contains(to) ||
            !marks_.InGraph(to, edge))
          return;
        tallies[hand].AddReference(object.class_id, node, edge);
        holds = true;
      });
      if (!holds) return;
      tallies[hand].AddObject(object.class_id, object.bytes);
      holders.Insert(node);
      in_a_level_.Insert(node);
    });
    return holders;
  }

  std::vector<HoldingRoot> RootsOf(const NodeSet& held) const {
    return RootsHolding(
        heap_.Roots(), heap_.Stacks(), [&](Node node) { return marks_.live.Contains(node); },
        [&](Node node) { return held.Contains(node); }, [&](Node node) { return heap_.ThreadName(node); });
  }

  const Heap& heap_;
  const Marks& marks_;
  Supervisor& supervisor_;
  NodeSet in_a_level_;
};

}  // namespace heapcensus
