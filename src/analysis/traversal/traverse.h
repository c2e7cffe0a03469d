#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/traversal/work_list.h"
#include "analysis/traversal/work_sharing.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// The loop that most traversals share. An Item has a `node` and whatever else the visitor carries.
///
///   bool Next(Item&)            the next object to visit; false if there is none for now
///   bool Enter(Item&, object)   false to skip the object's edges
///   void Follow(item, to, edge)
///   bool GoOn()                 false to give up, which Traverse then returns
///   bool Share(has_unfinished)  optional; true to have an unfinished array read on at once
///
/// Objects pass through a short queue on their way from Next to Enter, which gives their memory time to
/// arrive: a heap is read in no order that the processor could predict.
template <class Item, HeapGraph Heap, class Visitor>
[[gnu::flatten]] bool Traverse(const Heap& heap, Visitor& visitor) {
  constexpr std::size_t kAhead = 16;
  std::array<Item, kAhead> ahead;
  std::size_t head = 0;
  std::size_t tail = 0;
  std::vector<std::pair<Item, std::uint32_t>> unfinished;
  while (visitor.GoOn()) {
    while (tail - head < kAhead && visitor.Next(ahead[tail % kAhead]))
      heap.Prefetch(ahead[tail++ % kAhead].node);
    bool read_on = tail - head < kAhead;
    if constexpr (requires { visitor.Share(true); }) read_on = visitor.Share(!unfinished.empty()) || read_on;
    Item item;
    std::uint32_t position = 0;
    if (read_on && !unfinished.empty()) {
      std::tie(item, position) = unfinished.back();
      unfinished.pop_back();
    } else if (head != tail) {
      item = ahead[head++ % kAhead];
    } else {
      return true;
    }
    const auto object = heap.Read(item.node);
    if (position == 0 && !visitor.Enter(item, object)) continue;
    position =
        heap.ForEachEdge(object, position, [&](Node to, Edge edge) { visitor.Follow(item, to, edge); });
    if (position != 0) unfinished.emplace_back(item, position);
  }
  return false;
}

/// Visits the nodes in `work` until there are none. `enter(node, object)` and `follow(from, to, edge)` add
/// more. With `sharing`, this is one of several threads that do so, each with a list of its own.
template <HeapGraph Heap, class OnObject, class OnEdge>
void Flood(const Heap& heap, WorkList& work, Pacer& pacer, OnObject enter, OnEdge follow,
           WorkSharing<Node>* sharing = nullptr) {
  struct Item {
    Node node;
  };
  struct Visitor {
    WorkList& work;
    OnObject& enter;
    OnEdge& follow;
    Pacer& pacer;
    WorkSharing<Node>* sharing;
    bool given_up = false;

    bool Next(Item& item) { return work.PopNewest(item.node); }
    bool Enter(Item& item, const typename Heap::Object& object) { return enter(item.node, object); }
    void Follow(const Item& from, Node to, Edge edge) { follow(from.node, to, edge); }
    bool GoOn() {
      pacer.Step();
      return !given_up;
    }
    bool Share(bool has_unfinished) {
      if (sharing == nullptr || !sharing->is_hungry()) [[likely]]
        return false;
      given_up = sharing->has_failed();
      return GiveWork(*sharing, work, has_unfinished);
    }
  };
  Visitor visitor{work, enter, follow, pacer, sharing};
  const std::function<void(const std::vector<Node>&)> visit = [&](const std::vector<Node>& given) {
    for (const Node node : given) work.Push(node);
    Traverse<Item>(heap, visitor);
  };
  return sharing != nullptr ? sharing->Work(visit) : visit({});
}

/// Calls `visit(heap, node, worker)` for every member of a set, on as many threads as the supervisor allows.
/// No two of them get nodes from the same page of any NodeSet, so each may insert the nodes that it visits.
template <HeapGraph Heap, class Visit>
void ScanTogether(const Heap& shared_heap, const NodeSet& nodes, Supervisor& supervisor, Visit visit) {
  constexpr std::size_t kPagesATurn = 8;
  constexpr Node kAhead = 128;  // The processor's own prefetching stops at every page's end.
  std::atomic<std::size_t> next_page = 0;
  supervisor.Parallel(
      supervisor.Threads(), [&](WorkerId worker) __attribute__((flatten)) {
        const auto& heap = shared_heap.ForThread(worker.reader);
        const Node last = heap.NodeLimit() - 1;
        Pacer pacer(supervisor);
        for (std::size_t page = 0; (page = next_page.fetch_add(kPagesATurn)) < nodes.pages();) {
          nodes.ForEachInPages(page, page + kPagesATurn, [&](Node node) {
            pacer.Step();
            heap.Prefetch(std::min(node + kAhead, last));
            visit(heap, node, worker.index);
          });
        }
      });
}

}  // namespace heapcensus
