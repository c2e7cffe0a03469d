#pragma once

#include <functional>
#include <optional>

#include "analysis/live_heap.h"

namespace heapcensus {

// Reads collections as their users see them.

struct Entry {
  Node key = kNoNode;
  Node value = kNoNode;   ///< The element, in a list, a queue or a set.
  Node holder = kNoNode;  ///< The node or the array that refers to them.
};

/// The collection that does a wrapper's work, as a HashSet's HashMap does; else `node` itself.
Node Unwrapped(const LiveHeap& live, Node node);

/// Nothing if the object is no collection, or the heap does not tell.
std::optional<std::uint64_t> CountEntries(const LiveHeap& live, Node node);

/// In no order, while `visit` returns true. An array of references counts as a collection here.
void ForEachEntry(const LiveHeap& live, Node node, const std::function<bool(const Entry&)>& visit);

/// The class of most of `nodes`, or nothing if none has a majority.
std::string UsualClass(const LiveHeap& live, const std::vector<Node>& nodes);
/// The first few.
std::vector<Entry> SomeEntries(const LiveHeap& live, Node node);

}  // namespace heapcensus
