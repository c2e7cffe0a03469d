// The only code that puts the heap's contents into a report. It runs only with `values`.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/objects/live_objects.h"
#include "analysis/paths/skeleton_routes.h"

namespace heapcensus {

inline constexpr std::size_t kMaxValueLength = 80;

/// The text of a String, cut to kMaxValueLength UTF-16 units. Nothing for any other object.
std::optional<std::string> TextIn(const LiveObjects& live, Node node);

/// What tells the object from others of its class: its own value, or a name or an id, in its fields or up to
/// two references away. Fields that are named like secrets are passed over.
std::vector<Identifier> Identify(const LiveObjects& live, Node node);

/// What all the keys of a large map start with, if that is a few characters or more.
std::optional<Identifier> CommonKeyPrefix(const LiveObjects& live, Node map);

/// Labels the hops of `route` that are the same object on nearly all of `trails`, which have its shape.
void LabelHops(const LiveObjects& live, const std::vector<const Trail*>& trails, Route& route);

/// Whether the field or its class is named as if it kept secrets.
bool KeepsSecret(const FieldName& field);
/// Whether a field or a class on the trail is named as if it kept secrets.
bool PassesSecret(const Trail& trail, std::size_t end);

}  // namespace heapcensus
