// A dump records no sizes, but its identifiers are addresses. So the distance from an object to the next is
// at least its size, and mostly just that. This finds the JVM's layout that explains those distances best.

#pragma once

#include <cstdint>
#include <vector>

#include "graph/object_model.h"

namespace heapcensus::hprof {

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

/// G1 starts each array of over half a region at a region's start, so their addresses and sizes tell the
/// regions' size. 0 if they tell of none.
std::uint64_t InferRegionBytes(const std::vector<std::pair<std::uint64_t, std::uint64_t>>& large_arrays);

}  // namespace heapcensus::hprof
