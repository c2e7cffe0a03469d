// Reads collections as their users see them. The JDK's are known by their fields, which have kept their names
// from JDK 8 on. A library's collection is known as far as it uses the same names, or wraps one of the JDK's.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/objects/live_objects.h"

namespace heapcensus {

struct Entry {
  Node key = kNoNode;
  Node value = kNoNode;   ///< The element, in a list, a queue or a set.
  Node holder = kNoNode;  ///< The node or the array that refers to them.
};

/// The collection that does a wrapper's work, as a HashSet's HashMap does; else `node` itself.
Node Unwrapped(const LiveObjects& live, Node node);

/// Nothing if the object is no collection, or the heap does not tell.
std::optional<std::uint64_t> CountEntries(const LiveObjects& live, Node node);

/// In no order, while `visit` returns true. An array of references counts as a collection here.
void ForEachEntry(const LiveObjects& live, Node node, const std::function<bool(const Entry&)>& visit);

/// The class of most of `nodes`, or nothing if none has a majority.
std::string UsualClass(const LiveObjects& live, const std::vector<Node>& nodes);
/// The first few.
std::vector<Entry> SomeEntries(const LiveObjects& live, Node node);

}  // namespace heapcensus
