#include "report/growth.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/failure.h"
#include "report/field_growth.h"

namespace heapcensus {
namespace {

using Key = std::pair<std::string, std::string>;

Key KeyOf(const ClassRow& row) {
  const std::size_t mark = row.loader.find_last_not_of("0123456789");
  const bool numbered = mark != std::string::npos && mark + 1 < row.loader.size() && row.loader[mark] == '#';
  return {row.name, numbered ? row.loader.substr(0, mark) : row.loader};
}

std::int64_t Difference(std::uint64_t before, std::uint64_t now) {
  return static_cast<std::int64_t>(now - before);
}

/// The rows of one side of a comparison.
class Side {
 public:
  explicit Side(const Baseline& baseline) : has_all_rows_(baseline.has_all_rows) {
    for (const ClassRow& row : MergeNumberedLoaders(baseline.rows)) rows_[KeyOf(row)] = row;
    for (const ClassRow& row : baseline.rows) {
      has_retained_ = has_retained_ || row.retained_bytes;
      // The same class in a like loader may be among the rows that were left out.
      if (!has_all_rows_ && KeyOf(row).second != row.loader) partial_.insert(KeyOf(row));
    }
  }

  const std::map<Key, ClassRow>& rows() const { return rows_; }

  /// Nothing if the figures are unknown.
  std::optional<ClassRow> Find(const Key& key) const {
    if (partial_.contains(key)) return std::nullopt;
    if (const auto found = rows_.find(key); found != rows_.end()) return found->second;
    if (!has_all_rows_) return std::nullopt;
    ClassRow empty{key.first, key.second, 0, 0, std::nullopt, std::nullopt};
    if (has_retained_) empty.retained_bytes = 0;
    return empty;
  }

 private:
  bool has_all_rows_;
  bool has_retained_ = false;
  std::map<Key, ClassRow> rows_;
  std::set<Key> partial_;
};

/// Those that changed by a megabyte or more, most growth first.
std::vector<MemoryChange> Changes(std::map<std::string, std::uint64_t> before,
                                  const std::map<std::string, std::uint64_t>& now, bool may_be_new) {
  std::vector<MemoryChange> changes;
  for (const auto& [kind, bytes] : now) {
    if ((may_be_new || before.contains(kind)) && std::abs(Difference(before[kind], bytes)) >= 1 << 20)
      changes.push_back({kind, before[kind], bytes});
  }
  std::ranges::stable_sort(changes, std::greater(), [](const MemoryChange& each) {
    return Difference(each.before_bytes, each.bytes);
  });
  return changes;
}

/// Garbage and free space follow from the live objects and from when the collector ran, so they lead only if
/// little else grew.
std::vector<MemoryChange> GrownParts(const Baseline& before, const Baseline& now) {
  std::vector<MemoryChange> parts = Changes(before.parts, now.parts, false);
  const auto lasting = std::ranges::find_if(parts, [](const MemoryChange& each) {
    return each.kind != "heap_garbage" && each.kind != "heap_free" && each.kind != "heap_aliases";
  });
  if (lasting != parts.end() && Difference(lasting->before_bytes, lasting->bytes) * 10 >
                                    Difference(parts[0].before_bytes, parts[0].bytes))
    std::rotate(parts.begin(), lasting, lasting + 1);
  return parts;
}

std::int64_t Weight(const ClassRow& row, Sort sort) {
  const Change change = row.growth.value_or(Change{});
  if (sort == Sort::kRetained) return change.retained_bytes.value_or(change.bytes);
  return sort == Sort::kCount ? change.count : change.bytes;
}

}  // namespace

std::vector<ClassRow> MergeNumberedLoaders(const std::vector<ClassRow>& rows) {
  std::vector<ClassRow> merged;
  std::map<Key, std::size_t> places;
  for (const ClassRow& row : rows) {
    const auto [place, is_new] = places.emplace(KeyOf(row), merged.size());
    if (is_new) {
      merged.push_back(
          {row.name, place->first.second, row.count, row.bytes, row.retained_bytes, std::nullopt});
      continue;
    }
    ClassRow& sum = merged[place->second];
    sum.count += row.count;
    sum.bytes += row.bytes;
    sum.retained_bytes.reset();
  }
  return merged;
}

Baseline BaselineOf(const Report& report, std::vector<ClassRow> rows) {
  const Census& census = report.census;
  Baseline baseline{report.time,     report.engine, report.shallow, census.totals,
                    std::move(rows), true,          census.fields};
  if (census.retainers) baseline.fields_in_tree = FieldsIn(*census.retainers);
  const Memory memory = report.memory.value_or(Memory{});
  const auto note = [&](const std::string& kind, std::optional<std::uint64_t> bytes) {
    if (bytes) baseline.memory[kind] = *bytes;
  };
  note("heap_used", memory.heap_used_bytes);
  note("heap_limit", memory.heap_limit_bytes);
  note("metaspace", memory.metaspace_bytes);
  note("resident", memory.resident_bytes);
  note("container_limit", memory.container_limit_bytes);
  if (census.direct_buffers) note("direct_buffers", census.direct_buffers->bytes);
  for (const NativeRow& row : census.native) note(row.kind, row.bytes);
  for (const MemoryPart& part : report.process.value_or(ProcessMemory{}).parts)
    baseline.parts[part.kind] = part.bytes;
  if (census.native_owners) baseline.native_owners.emplace();
  for (const NativeOwner& owner : census.native_owners.value_or(std::vector<NativeOwner>()))
    (*baseline.native_owners)[(owner.kind == "none"      ? "leaked: "
                               : owner.kind == "cleaner" ? "dead: "
                                                         : "") +
                              owner.owner] += owner.bytes;
  return baseline;
}

Baseline BaselineOf(const Report& report) {
  Baseline baseline = BaselineOf(report, report.census.classes);
  baseline.rows.insert(baseline.rows.end(), report.census.more_classes.begin(),
                       report.census.more_classes.end());
  std::uint64_t listed = 0;
  for (const ClassRow& row : baseline.rows) listed += row.count;
  baseline.has_all_rows = listed == baseline.totals.count;
  return baseline;
}

void AddGrowth(const Baseline& before, const Baseline& now, const Request& request, Report& report) {
  if (before.shallow != now.shallow) {
    throw Failure(
        StatusCode::kBadRequest,
        "one of the two reports is shallow and counts garbage, so their figures cannot be compared");
  }
  if (before.engine != now.engine) {
    report.notes.emplace_back(
        "the report before came from the other engine, which sees slightly different objects");
  }
  Growth growth;
  growth.since = before.time;
  growth.totals = {Difference(before.totals.count, now.totals.count),
                   Difference(before.totals.bytes, now.totals.bytes), std::nullopt};
  const auto fields = before.fields && now.fields ? &Baseline::fields : &Baseline::fields_in_tree;
  const bool for_page = FormatOf(request) == Format::kHtml;
  if (before.*fields && now.*fields) {
    growth.fields = GrownFields(*(before.*fields), *(now.*fields));
    if (for_page && !growth.fields.empty())
      growth.tree = GrowthTree(*(before.*fields), *(now.*fields),
                               static_cast<std::uint64_t>(std::max<std::int64_t>(growth.totals.bytes, 0)));
  }
  for (const auto& [kind, bytes] : now.memory) {
    if (before.memory.contains(kind)) growth.memory.push_back({kind, before.memory.at(kind), bytes});
  }

  growth.parts = GrownParts(before, now);
  if (before.native_owners && now.native_owners)
    growth.native_owners = Changes(*before.native_owners, *now.native_owners, true);
  const Side old_side(before);
  const Side new_side(now);
  std::map<Key, std::optional<Change>> changes;
  for (const Side* side : {&old_side, &new_side}) {
    for (const auto& entry : side->rows()) changes[entry.first];
  }
  for (auto& [key, change] : changes) {
    const std::optional<ClassRow> was = old_side.Find(key);
    std::optional<ClassRow> is = new_side.Find(key);
    if (!was || !is) {
      ++growth.unknown_classes;
      continue;
    }
    change = {Difference(was->count, is->count), Difference(was->bytes, is->bytes), std::nullopt};
    if (was->retained_bytes && is->retained_bytes) {
      change->retained_bytes = Difference(*was->retained_bytes, *is->retained_bytes);
    }
    is->growth = change;
    if (change->count != 0 || change->bytes != 0 || change->retained_bytes.value_or(0) != 0) {
      growth.classes.push_back(std::move(*is));
    }
  }
  std::stable_sort(growth.classes.begin(), growth.classes.end(), [&](const ClassRow& a, const ClassRow& b) {
    return std::pair(Weight(a, request.sort), Weight(a, Sort::kRetained)) >
           std::pair(Weight(b, request.sort), Weight(b, Sort::kRetained));
  });
  if (request.top != 0 && !for_page && growth.classes.size() > request.top) {
    growth.unlisted_classes = growth.classes.size() - request.top;
    growth.classes.resize(request.top);
  }
  for (ClassRow& row : report.census.classes) {
    const auto found = changes.find({row.name, row.loader});  // A numbered loader's row is not among them.
    row.growth = found == changes.end() ? std::nullopt : found->second;
  }
  report.growth = std::move(growth);
}

}  // namespace heapcensus
