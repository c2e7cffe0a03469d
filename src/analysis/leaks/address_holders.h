#pragma once

#include <functional>

#include "analysis/live_heap.h"

namespace heapcensus {

/// A number in a Java field or array that may be an address.
struct HeldAddress {
  std::uint64_t number;
  Node wrapper;  ///< The object that a program would close. That is the one with the field, unless a cleaner
                 ///< has the field on its behalf.
  bool is_dead;  ///< Only a cleaner or a finalizer is left of it.
  std::function<std::string()> name;  ///< `Class.field`, or the class alone of one that is dead.
};

/// Visits the longs that `is_candidate` accepts: first those of the application's objects, then those that
/// cleaners keep for live objects, and last those that are kept for dead ones. It reads dead objects too.
void ForEachHeldAddress(const LiveHeap& live, const std::function<bool(std::uint64_t)>& is_candidate,
                        const std::function<void(const HeldAddress&)>& visit);

}  // namespace heapcensus
