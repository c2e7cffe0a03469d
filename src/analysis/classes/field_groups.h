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

#include "analysis/classes/groups.h"
#include "analysis/objects/live_objects.h"
#include "analysis/paths/route.h"
#include "analysis/searches.h"

namespace heapcensus {

/// What one field retains, in all the objects that have it.
struct FieldFacts {
  Type owner;  ///< Empty for a static field and for a method's local variables.
  Link link;
  std::uint64_t owners = 0;
  std::uint64_t retained_bytes = 0;
  std::vector<std::size_t> within;  ///< The places of the other fields that retain all of that too.
  std::optional<Route> route;       ///< Through the field of one such object.
};

struct FieldsFound {
  std::vector<FieldFacts> fields;  ///< Largest first.
  std::uint64_t floor_bytes = 0;   ///< No other field retains more.
};

/// The classes, and after them a group for each field that an engineer could change: static fields, the
/// fields of classes outside the JDK, those of threads and executors, and each method's local variables.
class FieldGroups final : public Groups {
 public:
  explicit FieldGroups(LiveObjects& live);

  ClassId OfEdge(Node from, ClassId id, Edge edge) override;
  void Review(const std::vector<std::span<const ClassId>>& sets,
              const std::vector<std::uint64_t>& retained) override;
  bool Simplify() override;

  /// After the sizes have been found. Nothing if the heap had too many sets.
  std::optional<FieldsFound> Finish(Searches& searches);

 private:
  struct Field {
    Node example;
    Edge edge;
  };

  ClassId Number(Node from, ClassId id, Edge edge);
  void FindRoutes(Searches& searches);

  LiveObjects& live_;
  std::vector<ClassId> first_namesake_;  // Classes of one name in several loaders share their fields' groups.
  std::vector<std::vector<std::pair<std::uint32_t, ClassId>>> instance_fields_;
  std::map<std::tuple<ClassId, EdgeKind, std::uint32_t>, ClassId> numbers_;
  std::map<std::string, ClassId> methods_;
  std::vector<Field> fields_;
  std::vector<ClassId> largest_;
  std::optional<FieldsFound> found_;
};

}  // namespace heapcensus
