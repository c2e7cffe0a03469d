#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/classes/field_table.h"
#include "analysis/classes/groups.h"
#include "analysis/live_heap.h"
#include "analysis/paths/route.h"

namespace heapcensus {

/// What one field retains, in all the objects that have it.
struct FieldFacts {
  FieldName name;
  std::uint64_t owners = 0;
  std::uint64_t retained_bytes = 0;
  std::vector<std::size_t> within;  ///< The places of the other fields that retain all of that too.
  std::optional<Route> route;       ///< Through the field, on the way to some of those bytes.
};

struct FieldsFound {
  std::vector<FieldFacts> fields;  ///< Largest first.
  std::uint64_t floor_bytes = 0;   ///< No other field retains more.
};

/// The classes, and after them a group for each field that an engineer could change: static fields, the
/// fields of classes outside the JDK, those of threads and executors, and each method's local variables.
class FieldGroups final : public Groups {
 public:
  explicit FieldGroups(LiveHeap& live);

  ClassId OfEdge(Node from, ClassId id, Edge edge) override;
  void Review(const std::vector<std::span<const ClassId>>& sets,
              const std::vector<std::uint64_t>& retained) override;
  void Sample(Node node, std::span<const ClassId> set) override;
  bool Simplify() override;

  /// After the sizes have been found. Nothing if the heap had too many sets.
  std::optional<FieldsFound> Finish();

 private:
  LiveHeap& live_;
  FieldTable fields_;
  ClassId class_class_ = kNone;
  std::vector<ClassId> largest_;
  std::map<FieldTable::Index, std::vector<Node>> samples_;
  std::optional<FieldsFound> found_;
};

}  // namespace heapcensus
