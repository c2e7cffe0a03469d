// The only code that puts the heap's contents into a report. It runs only with `values`.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/live_heap.h"
#include "analysis/paths/skeleton_routes.h"

namespace heapcensus {

inline constexpr std::size_t kMaxValueLength = 80;

/// The first UTF-16 units of a String, with "..." if it has more. Nothing for any other object.
std::optional<std::string> TextIn(const LiveHeap& live, Node node, std::size_t most_units);
/// What a report may show of a String: its start, with credentials masked.
std::optional<std::string> ShownText(const LiveHeap& live, Node node);

/// Of a String, an enum or a boxed whole number.
std::optional<Identifier> OwnValue(const LiveHeap& live, Node node);

/// The first texts and numbers in an object that serves as a key.
std::vector<Identifier> FieldsOfKey(const LiveHeap& live, Node key);

/// Which parts of the keys or elements of a large collection are the same, and which differ, in a sample of
/// them.
std::vector<Identifier> SummariseKeys(const LiveHeap& live, Node collection);

/// What tells the object from others of its class: its own value, or a name or an id, in its fields or up to
/// two references away.
std::vector<Identifier> Identify(const LiveHeap& live, Node node);

/// What all the keys of a large map start with, if that is a few characters or more.
std::optional<Identifier> CommonKeyPrefix(const LiveHeap& live, Node map);

/// Labels the hops of `route` that are the same object on nearly all of `trails`, which have its shape.
void LabelHops(const LiveHeap& live, const std::vector<const Trail*>& trails, Route& route);

}  // namespace heapcensus
