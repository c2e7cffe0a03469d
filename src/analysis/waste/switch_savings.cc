#include <algorithm>
#include <vector>

#include "analysis/waste/waste.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

std::uint64_t SavedBy(const LiveHeap& live, const ObjectModel& now, const ObjectModel& then) {
  std::int64_t saved = 0;
  std::vector<bool> is_array(live.classes.size());
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    is_array[id] = IsArrayName(live.classes[id].name);
    if (is_array[id] || live.marks.by_class[id].count == 0) continue;
    const ClassLayout layout = live.ReadLayout(id);
    saved += static_cast<std::int64_t>((now.InstanceBytes(layout) - then.InstanceBytes(layout)) *
                                       live.marks.by_class[id].count);
  }
  Pacer pacer(live.supervisor);
  live.marks.live.ForEach([&](Node node) {
    pacer.Step();
    if (const auto array = is_array[live.ClassOf(node)] ? live.Array(node) : std::nullopt)
      saved += static_cast<std::int64_t>(now.ArrayBytes(array->type, array->length) -
                                         then.ArrayBytes(array->type, array->length));
  });
  return static_cast<std::uint64_t>(std::max<std::int64_t>(saved, 0));
}

}  // namespace

SwitchSavings FindSwitchSavings(const LiveHeap& live, const ObjectModel& model) {
  SwitchSavings savings;
  if (ObjectModel compact = model; model.offers_compact_headers) {
    compact.header = 8;
    savings.compact_headers = SavedBy(live, model, compact);
  }
  if (ObjectModel narrow = model; model.offers_narrow_references) {
    narrow.reference = 4;
    // Before JDK 15, a short header needs compressed references.
    if (!model.fills_holes) narrow.header = 12;
    savings.narrow_references = SavedBy(live, model, narrow);
  }
  return savings;
}

}  // namespace heapcensus
