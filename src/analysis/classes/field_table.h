#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/live_heap.h"
#include "analysis/paths/route.h"

namespace heapcensus {

/// Numbers the fields that a pass over the heap meets. Each method's local variables count as one field, and
/// classes of one name in several loaders share theirs.
class FieldTable {
 public:
  using Index = std::uint32_t;
  static constexpr Index kNone = ~Index{0};
  static constexpr Index kMost = 1 << 18;

  explicit FieldTable(LiveHeap& live);

  /// `id` is the class of `from`. kNone for an edge that is no field, and once the table is full.
  Index Of(Node from, ClassId id, Edge edge);
  Index size() const { return static_cast<Index>(fields_.size()); }
  FieldName NameOf(Index field) const;
  /// How many objects have it.
  std::uint64_t OwnersOf(Index field) const;
  /// For each, the way through that field of one object, if a search of that many objects finds one.
  std::vector<std::optional<Route>> RoutesThrough(const std::vector<Index>& wanted,
                                                  std::uint64_t most_visits) const;

 private:
  struct Field {
    Node example;
    Edge edge;
  };

  Index Add(Node from, ClassId id, Edge edge);

  LiveHeap& live_;
  std::vector<ClassId> first_namesake_;
  std::vector<std::vector<std::pair<std::uint32_t, Index>>> instance_fields_;
  std::map<std::tuple<ClassId, EdgeKind, std::uint32_t>, Index> numbers_;
  std::map<std::string, Index> methods_;
  std::vector<Field> fields_;
};

}  // namespace heapcensus
