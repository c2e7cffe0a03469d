#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/paths/route.h"

namespace heapcensus {

/// Where an object on a path stands among the collections on it.
enum class Place : std::uint8_t {
  kOutside,
  kInner,  ///< A table, a node, a segment, or a collection that another wraps.
  kKey,    ///< These three are what a collection holds for its user.
  kValue,
  kElement,
};

/// One for each hop.
std::vector<Place> PlacesOf(std::span<const Hop> hops);

}  // namespace heapcensus
