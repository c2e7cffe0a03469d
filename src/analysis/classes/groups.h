#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "analysis/classes/class_sets.h"

namespace heapcensus {

/// The groups whose retained sizes are found: classes, or anything that takes their place. An object is in
/// the group of its class, and may be in one more. A group may also be one of references, and then retains
/// what would go if they were all cleared.
class Groups {
 public:
  static constexpr ClassId kNone = std::numeric_limits<ClassId>::max();

  struct OfClass {
    ClassId group = kNone;
    bool asks_object = false;  ///< Whether to call OfObject for its instances,
    bool asks_edges = false;   ///< and OfEdge.
  };

  /// Each class is a group.
  explicit Groups(ClassId classes) : by_class(classes), count(classes) {
    for (ClassId id = 0; id < classes; ++id) by_class[id].group = id;
  }
  virtual ~Groups() = default;

  virtual ClassId OfObject(Node /*node*/, ClassId /*id*/) { return kNone; }
  /// Not for the elements of arrays.
  virtual ClassId OfEdge(Node /*from*/, ClassId /*id*/, Edge /*edge*/) { return kNone; }

  /// Every object has the set of groups that retain it. This gets those sets, and the groups' sizes.
  virtual void Review(const std::vector<std::span<const ClassId>>& /*sets*/,
                      const std::vector<std::uint64_t>& /*retained*/) {}
  /// Before Review: told of objects that are picked in proportion to their sizes, each with the groups that
  /// retain it.
  virtual void Sample(Node /*node*/, std::span<const ClassId> /*set*/) {}
  /// Called if there are too many sets. True if some groups were given up for that.
  virtual bool Simplify() { return false; }

  std::vector<OfClass> by_class;
  ClassId count;
};

}  // namespace heapcensus
