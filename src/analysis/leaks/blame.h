#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "analysis/paths/route.h"

namespace heapcensus {

/// The parts of a route that a sentence should name.
struct Blame {
  /// A field to look at in the source, beyond the holder.
  struct Through {
    enum class Kind { kField, kStaticField, kThreadLocal };

    Kind kind;
    Type owner;  ///< For kField.
    std::string field;

    bool operator==(const Through&) const = default;
  };

  /// Where the route reaches a class through its loader, as in an application server, that class's static
  /// field is the holder, and not the route's origin.
  std::optional<std::string> static_field;
  std::optional<Through> through;
  std::size_t container = 0;  ///< The hop to the object that an engineer thinks of: a map, and not its table.
};

Blame BlameOf(const Route& route);

/// Whether a sentence would blame the same for both.
bool SameHolder(const Route& a, const Route& b);

}  // namespace heapcensus
