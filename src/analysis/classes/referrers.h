// Referrer levels without reverse edges: each level is one scan of the live objects in address order, which
// asks of every reference whether it leads into the level before.

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/classes/level_tally.h"
#include "analysis/classes/level_weights.h"
#include "analysis/traversal/marks.h"

namespace heapcensus {

template <HeapGraph Heap>
class ReferrerSearch {
 public:
  ReferrerSearch(const Heap& heap, const Marks& marks, Supervisor& supervisor, bool weighs)
      : heap_(heap),
        marks_(marks),
        supervisor_(supervisor),
        weighs_(weighs),
        in_a_level_(heap.NodeLimit(), heap.SpareNodeBits()) {}

  /// `subject` says for each class whether its instances are asked about.
  ReferrersFound Run(const std::vector<bool>& subject, std::uint32_t depth) {
    ReferrersFound found;
    found.is_weighed = weighs_;
    LevelWeights targets = Instances({subject.begin(), subject.end()});
    found.roots = RootsOf(targets.members());
    found.levels.resize(depth);
    for (ReferrersFound::Level& level : found.levels) {
      std::vector<LevelTally> tallies(supervisor_.Threads(), LevelTally(heap_.ClassCount()));
      targets.Seal();
      LevelWeights holders = Holders(targets, tallies);
      level = {LevelTally::Merge(tallies, [&](Node node, Edge edge) { return heap_.FieldName(node, edge); }),
               RootsOf(holders.members())};
      supervisor_.NotePeakMemory();
      if (level.classes.empty()) break;
      targets = std::move(holders);
    }
    return found;
  }

 private:
  LevelWeights NewLevel() const {
    return {heap_.NodeLimit(), heap_.SpareNodeBits(), weighs_ ? supervisor_.Threads() : 0};
  }

  LevelWeights Instances(const std::vector<std::uint8_t>& subject) {
    LevelWeights instances = NewLevel();
    ScanTogether(heap_, marks_.live, supervisor_, [&](const Heap& heap, Node node, unsigned worker) {
      if (const auto object = heap.Read(node); subject[object.class_id] != 0)
        instances.Add(worker, node, object.bytes);
    });
    return instances;
  }

  LevelWeights Holders(LevelWeights& targets, std::vector<LevelTally>& tallies) {
    LevelWeights holders = NewLevel();
    ScanTogether(heap_, marks_.live, supervisor_, [&](const Heap& heap, Node node, unsigned worker) {
      if (in_a_level_.Contains(node)) return;
      const auto object = heap.Read(node);
      bool holds = false;
      std::uint64_t held_bytes = 0;
      ForAllEdges(heap, object, [&](Node to, Edge edge) {
        if (edge.kind == EdgeKind::kStack || edge.kind == EdgeKind::kInternal ||
            !targets.members().Contains(to) || !marks_.InGraph(to, edge))
          return;
        tallies[worker].AddReference(object.class_id, node, edge);
        holds = true;
        held_bytes += targets.Take(to);
      });
      if (!holds) return;
      tallies[worker].AddObject(object.class_id, object.bytes, held_bytes);
      holders.Add(worker, node, held_bytes);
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
  bool weighs_;
  NodeSet in_a_level_;
};

}  // namespace heapcensus
