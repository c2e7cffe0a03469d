// A dump records no sizes, but its identifiers are addresses. So the distance from an object to the next is
// at least its size, and mostly just that. This finds the JVM's layout that explains those distances best.

#pragma once

#include <cstdint>
#include <vector>

#include "graph/class_layout.h"

namespace heapcensus::dumps {

struct ObjectModel {
  unsigned header = 12;
  unsigned reference = 4;
  unsigned alignment = 8;
  bool pads_arrays = true;   ///< Their elements start at a multiple of 8, as they do up to JDK 21.
  bool fills_holes = false;  ///< Fields go into the gaps among those of superclasses, as they do from JDK 15.

  std::uint64_t Aligned(std::uint64_t bytes) const { return (bytes + alignment - 1) / alignment * alignment; }
  unsigned WidthOf(ValueType type) const {
    return type == ValueType::kReference ? reference : heapcensus::WidthOf(type);
  }
  /// Where the elements start.
  unsigned ArrayHeader(ValueType type) const {
    return pads_arrays || WidthOf(type) == 8 ? (header + 4 + 7) / 8 * 8 : header + 4;
  }
  std::uint64_t InstanceBytes(const ClassLayout& layout) const;
};

/// What the distances tell.
struct Distances {
  static constexpr std::uint64_t kUnknown = ~std::uint64_t{0};

  struct OfArray {
    ValueType type;
    std::uint32_t length;
    std::uint64_t bytes;
  };

  std::vector<std::uint64_t> least_by_class;
  std::vector<OfArray> arrays;  ///< Some of them.
};

/// Where the distances do not decide, it stays as in `likely`.
ObjectModel InferModel(ObjectModel likely, const std::vector<const ClassLayout*>& classes,
                       const Distances& distances);

/// By class. It adds what the JVM puts into some of the JDK's classes, and a dump does not list.
std::vector<std::uint64_t> InstanceSizes(const ObjectModel& model,
                                         const std::vector<const ClassLayout*>& classes,
                                         const Distances& distances);

}  // namespace heapcensus::dumps
