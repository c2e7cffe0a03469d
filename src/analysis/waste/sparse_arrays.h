#pragma once

#include <cstdint>

#include "analysis/live_heap.h"

namespace heapcensus {

/// What an array that is mostly zero or null could do without.
struct Sparseness {
  std::uint64_t spare_bytes = 0;  ///< 0 if it is not sparse.
  bool is_blank = false;          ///< All of it is zero or null.
  bool is_scattered = false;      ///< What it has is not all near its start.
};

/// An array of primitives must have its contents.
Sparseness SparsenessOf(const LiveHeap& live, const ObjectModel& model, Node node, const ArrayView& array);

}  // namespace heapcensus
