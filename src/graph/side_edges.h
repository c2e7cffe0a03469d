#pragma once

#include <algorithm>
#include <tuple>

#include "base/mapped_memory.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Edges that are not stored with their source, such as a thread's stack roots.
class SideEdges {
 public:
  struct Entry {
    Node from;
    Node to;
    Edge edge;
  };

  void Add(Node from, Node to, Edge edge) { entries_.push_back({from, to, edge}); }

  /// Call after the last Add and before ForEachFrom. A stack counts once for each object that it holds, by
  /// its outermost frame.
  void Sort() {
    const auto key = [](const Entry& e) { return std::tuple(e.from, e.to, e.edge.kind, ~e.edge.field); };
    std::sort(entries_.begin(), entries_.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
    const Entry* last = std::unique(entries_.begin(), entries_.end(), [&](auto& a, auto& b) {
      return a.edge.kind == EdgeKind::kStack && b.edge.kind == EdgeKind::kStack && a.from == b.from &&
             a.to == b.to;
    });
    entries_.truncate(static_cast<std::size_t>(last - entries_.begin()));
  }

  template <class OnEdge>
  void ForEachFrom(Node from, OnEdge&& on_edge) const {
    const Entry* at = std::partition_point(begin(), end(), [&](const Entry& e) { return e.from < from; });
    for (; at != end() && at->from == from; ++at) on_edge(at->to, at->edge);
  }

  const Entry* begin() const { return entries_.begin(); }
  const Entry* end() const { return entries_.end(); }

 private:
  MappedVector<Entry> entries_;
};

}  // namespace heapcensus
