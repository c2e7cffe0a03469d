#pragma once

#include <map>

#include "heapcensus/report.h"

namespace heapcensus {

/// What a later report is compared with.
struct Baseline {
  std::string time;
  Engine engine = Engine::kJvmti;
  bool shallow = false;
  RowSum totals;
  std::vector<ClassRow> rows;
  bool has_all_rows = false;  ///< Then a class without a row had no instances. Otherwise it is unknown.
  std::optional<FieldSizes> fields = {};
  std::optional<FieldSizes> fields_in_tree = {};     ///< From a report that has a tree of retainers.
  std::map<std::string, std::uint64_t> memory = {};  ///< By a MemoryChange's kind.
  std::map<std::string, std::uint64_t> parts = {};
  std::optional<std::map<std::string, std::uint64_t>> native_owners = {};
};

/// From the rows that the report lists.
Baseline BaselineOf(const Report& report);
/// `rows` has every class with instances that the request's filters let through.
Baseline BaselineOf(const Report& report, std::vector<ClassRow> rows);

/// Sets the report's `growth`, and that of its rows, from `before` to `now`; the request's `top` and `sort`
/// choose the classes listed. Throws a Failure if only one of the two counts garbage.
void AddGrowth(const Baseline& before, const Baseline& now, const Request& request, Report& report);

/// A loader's number holds within one report only, so rows that differ in nothing else become one. Retained
/// sizes do not add up, so such a row has none.
std::vector<ClassRow> MergeNumberedLoaders(const std::vector<ClassRow>& rows);

}  // namespace heapcensus
