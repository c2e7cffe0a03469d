#pragma once

#include <array>
#include <utility>
#include <vector>

#include "analysis/supervisor.h"
#include "analysis/traversal/work_list.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// The loop that every graph traversal shares. An Item has a `node` and whatever else the visitor carries.
///
///   bool Next(Item&)            the next object to visit; false if there is none for now
///   bool Enter(Item&, object)   false to skip the object's edges
///   void Follow(item, to, edge)
///   bool GoOn()                 false to give up, which Traverse then returns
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

    Item item;
    std::uint32_t position = 0;
    if (tail - head < kAhead && !unfinished.empty()) {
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

/// Visits the nodes in `work` until there are none. `enter(node, object)` and `follow(to, edge)` add more.
template <HeapGraph Heap, class OnObject, class OnEdge>
void Flood(const Heap& heap, WorkList& work, Supervisor& supervisor, OnObject enter, OnEdge follow) {
  struct Item {
    Node node;
  };
  struct Visitor {
    WorkList& work;
    OnObject& enter;
    OnEdge& follow;
    Pacer pacer;

    bool Next(Item& item) { return work.PopNewest(item.node); }
    bool Enter(Item& item, const typename Heap::Object& object) { return enter(item.node, object); }
    void Follow(const Item& /*from*/, Node to, Edge edge) { follow(to, edge); }
    bool GoOn() {
      pacer.Step();
      return true;
    }
  };
  Visitor visitor{work, enter, follow, Pacer(supervisor)};
  Traverse<Item>(heap, visitor);
}

}  // namespace heapcensus
