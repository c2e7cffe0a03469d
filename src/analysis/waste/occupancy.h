#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/live_heap.h"
#include "graph/collection_table.h"

namespace heapcensus {

/// How full one of the JDK's collections or builders is.
struct Occupancy {
  Node inner = kNoNode;  ///< The object that does the work: itself, or the one that it wraps.
  Node table = kNoNode;  ///< Its array, if it has one.
  std::uint64_t entries = 0;
  std::uint64_t room = 0;         ///< For entries, in its array.
  std::uint64_t spare_bytes = 0;  ///< What an array of the right size would save, if half of that would do.
  bool was_never_used = false;
};

class Occupancies {
 public:
  Occupancies(const LiveHeap& live, const ObjectModel& model)
      : live_(live), model_(model), of_class_(live.classes.size()) {}

  /// Whether it is a StringBuilder or the like.
  static bool IsBuilder(const LiveHeap& live, ClassId id);

  /// Nothing for a collection whose insides are not known.
  std::optional<Occupancy> Of(Node node, ClassId id);
  /// An empty collection, and the locks, views and first nodes that would go with it.
  const std::vector<Node>& PartsOf(Node node);

 private:
  struct Fields {
    bool are_found = false;
    const CollectionSpec* known = nullptr;
    const FieldSpec* count = nullptr;
    const FieldSpec* table = nullptr;
    const FieldSpec* changes = nullptr;
    const FieldSpec* coder = nullptr;
  };

  const Fields& FieldsOf(Node node, ClassId id);
  std::optional<std::uint64_t> Count(const Occupancy& occupancy, const Fields& fields) const;

  const LiveHeap& live_;
  ObjectModel model_;
  std::vector<Fields> of_class_;
  std::vector<Node> parts_;
  std::vector<Node> met_once_;
};

}  // namespace heapcensus
