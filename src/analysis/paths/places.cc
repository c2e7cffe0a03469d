#include <cstddef>
#include <string>
#include <string_view>

#include "analysis/paths/route.h"
#include "base/java_names.h"
#include "graph/collection_table.h"

namespace heapcensus {
namespace {

/// `package` is that of the collection, and is empty once the path has passed one of its arrays.
Place PlaceWithin(const Hop& from, const Hop& hop, std::string_view package, bool next_is_own) {
  const Type& type = hop.type;
  const LinkKind link = hop.link.kind;
  if (link != LinkKind::kField && link != LinkKind::kElement && link != LinkKind::kFurther &&
      link != LinkKind::kNone)
    return Place::kOutside;
  if (type.role == Role::kPart) return Place::kInner;
  // A library's vector is a tree of arrays.
  if (link == LinkKind::kElement && IsArrayName(type.name) && from.type.name.ends_with("[][]"))
    return Place::kInner;
  if (link == LinkKind::kElement || link == LinkKind::kFurther) return Place::kElement;
  const std::string& field = hop.link.name;
  if (from.type.role == Role::kPart) {
    if (IsAmong(kKeyFields, field)) return Place::kKey;
    if (field == "item") return Place::kElement;
    if (IsAmong(kValueFields, field)) return Place::kValue;
  }
  const bool is_inner =
      type.role == Role::kCollection || IsArrayName(type.name) ||
      type.name.starts_with("java.util.concurrent.atomic.") ||
      (!package.empty() && !IsJdkName(type.name) && PackageOf(type.name) == package && !next_is_own);
  return is_inner ? Place::kInner : Place::kOutside;
}

}  // namespace

std::vector<Place> PlacesOf(std::span<const Hop> hops) {
  std::vector<Place> places(hops.size(), Place::kOutside);
  std::string_view package;
  bool in_set = false;
  for (std::size_t at = 1; at < hops.size(); ++at) {
    const Hop& from = hops[at - 1];
    if (places[at - 1] != Place::kInner) {
      if (from.type.role == Role::kPlain) continue;
      package = PackageOf(from.type.name);
      in_set = from.type.name.ends_with("Set") || from.type.name.ends_with("SetView");
    }
    if (IsArrayName(from.type.name)) package = {};
    places[at] = PlaceWithin(from, hops[at], package, at + 1 < hops.size() && hops[at + 1].link.is_own);
    if (in_set && places[at] == Place::kKey) places[at] = Place::kElement;
  }
  return places;
}

}  // namespace heapcensus
