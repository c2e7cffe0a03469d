#pragma once

#include "analysis/live_heap.h"

namespace heapcensus {

/// Tells the classes that the user wrote from those of libraries, by name. With no `patterns`, they are those
/// outside the well-known libraries that share the main class's first two packages, or come from its jar,
/// from a folder, or from no file at all. `main` is a class, a jar, or empty.
std::function<bool(std::string_view)> OwnCodeOf(const LiveHeap& live,
                                                const std::vector<std::string>& patterns,
                                                const std::string& main);

}  // namespace heapcensus
