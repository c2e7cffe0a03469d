#pragma once

#include <cstdint>

#include "graph/class_layout.h"

namespace heapcensus {

/// Compressed references reach this far.
inline constexpr std::uint64_t kMostNarrowHeapBytes = std::uint64_t{32} << 30;

/// How a JVM lays out objects, as far as their sizes depend on it.
struct ObjectModel {
  unsigned header = 12;
  unsigned reference = 4;
  unsigned alignment = 8;
  bool pads_arrays = true;   ///< Their elements start at a multiple of 8, as they do up to JDK 21.
  bool fills_holes = false;  ///< Fields go into the gaps among those of superclasses, as they do from JDK 15.
  bool offers_compact_headers = false;  ///< The JVM has a switch for them, which is off.
  bool offers_narrow_references = false;
  std::uint64_t region_bytes = 0;  ///< 0 unless the heap is known to be in regions.
  double shares_regions_up_to =
      0.5;  ///< An object of more than this part of a region has whole ones to itself.

  std::uint64_t Aligned(std::uint64_t bytes) const { return (bytes + alignment - 1) / alignment * alignment; }
  unsigned WidthOf(ValueType type) const {
    return type == ValueType::kReference ? reference : heapcensus::WidthOf(type);
  }
  /// Where the elements start.
  unsigned ArrayHeader(ValueType type) const {
    return pads_arrays || WidthOf(type) == 8 ? (header + 4 + 7) / 8 * 8 : header + 4;
  }
  std::uint64_t ArrayBytes(ValueType type, std::uint64_t length) const {
    return Aligned(ArrayHeader(type) + length * WidthOf(type));
  }
  std::uint64_t InstanceBytes(const ClassLayout& layout) const;
};

}  // namespace heapcensus
