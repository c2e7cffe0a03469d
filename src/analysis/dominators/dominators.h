#pragma once

#include <functional>

#include "analysis/dominators/depth_first.h"
#include "analysis/dominators/semidominators.h"
#include "base/failure.h"

namespace heapcensus {

/// The visitor of a DepthFirst that tells the solver of every shared object and reference.
template <HeapGraph Heap>
struct DominatorSearch {
  struct Above {
    SharedIndex head;        // The deepest shared object on the stack so far.
    Preorder last_unshared;  // The deepest unshared one.
  };
  DominatorSearch(const LiveHeapOf<Heap>& live, Semidominators& its_solver)
      : search(live),
        solver(its_solver),
        ranks(live.marks.shared),
        index_by_rank(live.marks.shared_count, Pages::kDense),
        roots(live.heap.NodeLimit(), live.heap.SpareNodeBits()) {
    if (live.total.count >= std::numeric_limits<std::uint32_t>::max())
      throw Failure(StatusCode::kOverBudget, "dominators are limited to 2^32 objects");
    for (const Root& root : live.heap.Roots()) roots.Insert(root.node);
  }

  void Enter(const typename Heap::Object& /*object*/, Edge /*edge*/, bool is_shared) {
    auto& frame = search[search.top()];
    const auto& parent = search[search.top() - 1];
    frame.payload = parent.payload;
    if (!is_shared) {
      frame.payload.last_unshared = frame.number;
      return;
    }
    frame.payload.head = index_by_rank[ranks[frame.node]] =
        solver.Add(frame.number, parent.number, parent.payload.head);
    // Known early, it spares most references to classes any work.
    if (roots.Contains(frame.node)) solver.AddReference(frame.payload.head, {}, {});
  }

  void Meet(Node node) {
    const SharedIndex index = index_by_rank[ranks[node]];
    if (solver.IsSettled(index)) return;
    const Above above = search[search.top()].payload;
    const Preorder number = solver.Number(index);
    // Finding the common ancestor means searching a stack that may be millions deep. That is not needed if
    // only shared objects lie between it and here: the solver then climbs to it from the head.
    const bool head_suffices = above.head >= index && above.last_unshared < number;
    solver.AddReference(index, above.head,
                        head_suffices ? number : search[search.FrameAtOrAbove(number)].number);
  }

  void Leave() {}

  DepthFirst<Heap, Above> search;
  Semidominators& solver;
  NodeRanks ranks;
  MappedVector<SharedIndex> index_by_rank;
  NodeSet roots;
};

/// The dominator tree, in 4 bytes for each shared object. To read it is to search the graph again: an
/// object's dominator is then on the stack.
template <HeapGraph Heap>
class Dominators {
 public:
  using Object = typename Heap::Object;

  explicit Dominators(const LiveHeapOf<Heap>& live) : live_(live) {
    Semidominators solver;
    {
      DominatorSearch builder(live, solver);
      builder.search.Run(builder);
    }
    numbers_ = solver.Solve(live.supervisor);
  }

  /// The frame of the dominator of the object that `search` has just entered. `shared_seen` counts along.
  template <class Search>
  std::uint32_t FrameOfDominator(const Search& search, bool is_shared, SharedIndex& shared_seen) const {
    if (!is_shared) return search.top() - 1;
    shared_seen = Next(shared_seen);
    return search.FrameAtOrAbove(numbers_[Raw(shared_seen)]);
  }

  /// Calls `on_object(node, its dominator or kNoNode, retained bytes)` for every live object, after all that
  /// it dominates. Where that returns true, the bytes are left out of the dominators' figures.
  void ForEachRetained(const std::function<bool(Node, Node, std::uint64_t)>& on_object) const {
    struct [[gnu::packed]] Sum {
      std::uint64_t bytes;
      std::uint32_t dominator;
    };
    struct Adder {
      const Dominators& dominators;
      const std::function<bool(Node, Node, std::uint64_t)>& on_object;
      DepthFirst<Heap, Sum> search;
      SharedIndex shared_seen{};

      void Enter(const Object& object, Edge /*edge*/, bool is_shared) {
        search[search.top()].payload = {object.bytes,
                                        dominators.FrameOfDominator(search, is_shared, shared_seen)};
      }
      void Meet(Node /*node*/) {}
      void Leave() {
        const Sum sum = search[search.top()].payload;
        if (!on_object(search[search.top()].node,
                       sum.dominator == 0 ? kNoNode : Node{search[sum.dominator].node}, sum.bytes)) {
          search[sum.dominator].payload.bytes += sum.bytes;
        }
      }
    };
    Adder adder{*this, on_object, DepthFirst<Heap, Sum>(live_)};
    adder.search.Run(adder);
  }

 private:
  const LiveHeapOf<Heap>& live_;
  MappedVector<Preorder> numbers_;
};

}  // namespace heapcensus
