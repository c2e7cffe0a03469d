#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/classes/groups.h"
#include "graph/heap_graph.h"
#include "heapcensus/report.h"

namespace heapcensus {

/// The classes by package or by loader.
class ClassGrouping final : public Groups {
 public:
  /// Only the classes in `rows` are counted.
  ClassGrouping(GroupBy by, const std::vector<ClassInfo>& classes, const std::vector<Tally>& tallies,
                const std::vector<ClassId>& rows);

  /// `retained` has a size for each group, if they have been found.
  ClassGroups Rows(const Request& request, const std::optional<std::vector<std::uint64_t>>& retained) const;

 private:
  ClassGroups groups_;
};

}  // namespace heapcensus
