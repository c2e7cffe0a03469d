#include "steps/class_groups.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "base/java_names.h"

namespace heapcensus {
namespace {

std::string PackageLabel(std::string_view name) {
  if (!PackageOf(name).empty()) return std::string(PackageOf(name));
  return IsJdkName(name) ? "(arrays of primitives)" : "(unnamed package)";
}

}  // namespace

ClassGrouping::ClassGrouping(GroupBy by, const std::vector<ClassInfo>& classes,
                             const std::vector<Tally>& tallies, const std::vector<ClassId>& rows)
    : Groups(static_cast<ClassId>(classes.size())),
      groups_{by == GroupBy::kPackage ? "package" : "loader", {}, {}} {
  std::ranges::fill(by_class, OfClass{});
  std::map<std::string, ClassId> numbers;
  for (const ClassId id : rows) {
    const auto [number, is_new] = numbers.emplace(
        by == GroupBy::kPackage ? PackageLabel(classes[id].name) : classes[id].loader, numbers.size());
    if (is_new) groups_.rows.push_back({number->first, 0, 0, 0, std::nullopt});
    by_class[id].group = number->second;
    GroupRow& row = groups_.rows[number->second];
    ++row.classes;
    row.count += tallies[id].count;
    row.bytes += tallies[id].bytes;
  }
  count = static_cast<ClassId>(numbers.size());
}

ClassGroups ClassGrouping::Rows(const Request& request,
                                const std::optional<std::vector<std::uint64_t>>& retained) const {
  ClassGroups groups = groups_;
  for (ClassId number = 0; retained && number < count; ++number)
    groups.rows[number].retained_bytes = (*retained)[number];
  std::ranges::stable_sort(groups.rows, std::greater(), [&](const GroupRow& row) {
    return request.sort == Sort::kCount      ? row.count
           : request.sort == Sort::kRetained ? row.retained_bytes.value_or(row.bytes)
                                             : row.bytes;
  });
  for (; request.top != 0 && groups.rows.size() > request.top; groups.rows.pop_back()) {
    const GroupRow& row = groups.rows.back();
    groups.rest = {groups.rest.classes + row.classes, groups.rest.count + row.count,
                   groups.rest.bytes + row.bytes};
  }
  return groups;
}

}  // namespace heapcensus
