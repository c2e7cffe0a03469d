#include <algorithm>
#include <map>

#include "analysis/classes/class_holders.h"
#include "analysis/classes/field_groups.h"
#include "analysis/objects/largest_objects.h"
#include "base/text.h"
#include "steps/steps.h"
#include "wording/referrer_text.h"
#include "wording/route_text.h"

namespace heapcensus {
namespace {

template <class Member, class Value>
Update Setting(ClassTable& table, Member ClassTable::Figures::*member, Value value) {
  return
      [&table, member, value = std::move(value)](Findings& /*findings*/) { table.figures.*member = value; };
}

FieldSizes SizesOf(const FieldsFound& found) {
  FieldSizes sizes{found.floor_bytes, {}};
  for (const FieldFacts& field : found.fields) {
    FieldRow& row = sizes.rows.emplace_back(FieldRow{TextOf(field.name), field.owners, field.retained_bytes});
    for (const std::size_t other : field.within) row.within.push_back(TextOf(found.fields[other].name));
    if (field.route) row.path = PathOf(*field.route);
  }
  return sizes;
}

}  // namespace

Update GroupsStep(const StepInput& in) {
  ClassGrouping groups = in.table.Grouping();
  return Setting(in.table, &ClassTable::Figures::retained_of_groups, in.live.RetainedBy(groups));
}

// The sizes of fields come with those of classes, for a report that may be compared with another.
Update RetainedStep(const StepInput& in) {
  constexpr std::uint64_t kFieldsBytes = 12 << 20;
  std::optional<FieldGroups> fields;
  if (in.table.is_for_comparing() &&
      RetainedMemory(in.live.marks, in.grouping) + kFieldsBytes <= in.host.SpareBytes())
    fields.emplace(in.live);
  Groups classes = in.table.RowGroups();
  std::vector<std::uint64_t> bytes = in.live.RetainedBy(fields ? *fields : classes);
  bytes.resize(classes.count);
  return [&table = in.table, bytes, found = fields ? fields->Finish() : std::nullopt](Findings& findings) {
    table.figures.retained = bytes;
    if (found) findings.census.fields = SizesOf(*found);
  };
}

Update ReferrersStep(const StepInput& in) {
  // No object is in more than two levels, and has 4 bytes in each.
  const bool weighs =
      ReferrersMemory(in.live.marks, in.grouping) + in.live.total.count * 8 <= in.host.SpareBytes() * 3 / 4;
  Referrers referrers = ReferrersOf(in.live.Referrers(in.chosen.subject, in.request.depth, weighs),
                                    in.live.classes, in.request.top);
  referrers.class_name = in.chosen.subject_name;
  return Setting(&Census::referrers, referrers);
}

Update ReachableStep(const StepInput& in) {
  std::vector<std::uint64_t> reachable(in.live.classes.size());
  for (const ClassId id : in.chosen.shown) reachable[id] = in.live.Reachable(id);
  return Setting(in.table, &ClassTable::Figures::reachable, reachable);
}

Update LargestInstancesStep(const StepInput& in) {
  return Setting(in.table, &ClassTable::Figures::largest, LargestOfEachClass(in.live));
}

Update ClassHoldersStep(const StepInput& in) {
  constexpr std::size_t kHoldersNamed = 4;
  FieldTable fields(in.live);
  std::vector<std::vector<FieldUse>> holders;
  for (const auto& counts : CountHolders(in.live, fields)) {
    std::vector<std::pair<std::uint64_t, FieldTable::Index>> ranked;
    ranked.reserve(counts.size());
    for (const auto& [field, count] : counts) ranked.emplace_back(count, field);
    std::ranges::sort(ranked, std::greater());
    std::vector<FieldUse>& uses = holders.emplace_back();
    for (const auto& [count, field] : ranked) {
      if (uses.size() <= kHoldersNamed)
        uses.push_back({uses.size() < kHoldersNamed
                            ? TextOf(fields.NameOf(field))
                            : Counted(ranked.size() - kHoldersNamed, "other field", "other fields"),
                        0});
      uses.back().references += count;
    }
  }
  return Setting(in.table, &ClassTable::Figures::holders, holders);
}

}  // namespace heapcensus
