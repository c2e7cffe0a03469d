#include "analysis/node_map.h"
#include "analysis/objects/largest_objects.h"
#include "analysis/paths/skeleton_routes.h"
#include "steps/steps.h"
#include "wording/native_text.h"
#include "wording/route_text.h"
#include "wording/waste_text.h"

namespace heapcensus {

Update SubjectSizesStep(const StepInput& in) {
  NodeMap<std::optional<std::uint64_t>> sizes;
  for (const Node node : in.subjects) sizes[node] = std::nullopt;
  if (!in.subjects.empty()) {
    in.live.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
      if (auto* wanted = sizes.Find(node)) *wanted = bytes;
      return false;
    });
  }
  std::vector<SubjectFinding> found;
  found.reserve(in.subjects.size());
  for (const Node node : in.subjects) found.push_back({sizes[node], std::nullopt});
  return [found](Findings& findings) { findings.subjects = found; };
}

Update SubjectPathsStep(const StepInput& in) {
  LiveHeap& live = in.live;
  std::vector<SubjectFinding> found;
  for (const Node node : in.subjects) {
    found.emplace_back();
    if (live.IsLive(node) && !live.marks.only_soft.Contains(node))
      found.back().path = PathOf(UsualRoute(live, live.PathsTo({node}), {node}));
  }
  return [found](Findings& findings) { findings.subjects = found; };
}

Update ObjectsStep(const StepInput& in) {
  // Up to here the whole dominator tree takes no time to speak of.
  constexpr std::uint64_t kFewObjects = 1'000'000;
  constexpr std::uint64_t kWorthItsMemory = 8 << 20;
  const std::uint64_t for_all = DominatorsMemory(in.live.marks, in.grouping);
  const bool may_skip_small = in.live.total.count > kFewObjects && !in.live.HasDominators() &&
                              in.request.classes.empty() && in.live.tracked.empty();
  const bool is_costly = in.host.JvmWaits() || for_all > kWorthItsMemory + in.live.total.bytes / 16;
  const Thoroughness thoroughness =
      for_all + SuspectsMemory(in.live.marks, Grouping::kByLandmarks) > in.host.SpareBytes() &&
              !in.live.HasDominators()
          ? Thoroughness::kLargeAtMost
      : !may_skip_small ? Thoroughness::kAll
      : is_costly       ? Thoroughness::kLargeAtLeast
                        : Thoroughness::kNearlyAll;
  const LargestObjects found = FindLargestObjects(
      in.live, in.request.classes.empty() ? std::nullopt : std::optional(in.chosen.subject),
      ObjectsListed(in.request), thoroughness, in.shows_values);
  std::vector<ObjectRow> rows;
  for (const ObjectFacts& object : found.objects) {
    ObjectRow& row = rows.emplace_back(ObjectRow{TextOf(object.type),
                                                 object.bytes,
                                                 object.retained_bytes,
                                                 object.entries,
                                                 {},
                                                 PathOf(object.route),
                                                 ValuesOf(object.values)});
    row.id = IdText(in.live.IdOf(object.node));
    if (!found.only_large) row.allocated = in.origins.Of(in.live, object.tracked, object.retained_bytes);
    for (const ObjectFacts::Field& field : object.fields)
      row.fields.push_back(
          {TextOf(field.link), TextOf(field.type), 1, field.retained_bytes, {}, KindOf(field.link)});
  }
  return [rows, only_large = found.only_large, may_lack = found.may_lack_large,
          lacks_tiny = found.lacks_tiny](Findings& findings) {
    findings.census.objects = rows;
    if (only_large)
      findings.notes.emplace_back(
          "to save time and memory, only objects that retain over about 1% of the heap are listed; with "
          "class=, smaller ones are too, where memory allows");
    if (lacks_tiny)
      findings.notes.emplace_back(
          "to save time, objects that retain under 0.001% of the heap are not listed; with class=, they are");
    if (only_large && may_lack)
      findings.warnings.emplace_back(
          "the list may lack some large objects, since there was no room for the whole dominator tree");
  };
}

Update WasteStep(const StepInput& in) {
  const ObjectModel model = in.live.Model().value();
  const bool has_contents = in.live.capabilities.values;
  const WasteFound found = FindWaste(in.live, model, {in.host.SpareBytes(), has_contents, in.shows_values},
                                     ObjectsListed(in.request));
  const SwitchSavings savings = FindSwitchSavings(in.live, model);
  const std::optional<RegionLoss> loss = FindRegionLoss(in.live);
  const std::optional<WasteRow> of_regions =
      loss && loss->holder ? std::optional(RowOf(WasteOf(*loss, in.live))) : std::nullopt;
  return [found, savings, has_contents, of_regions](Findings& findings) {
    findings.census.waste.emplace();
    for (const WasteFacts& facts : found.listed) findings.census.waste->push_back(RowOf(facts));
    findings.census.waste_totals = {found.total.count, found.total.bytes, savings.compact_headers,
                                    savings.narrow_references};
    if (of_regions) {
      std::vector<WasteRow>& rows = *findings.census.waste;
      rows.insert(std::ranges::upper_bound(rows, of_regions->bytes, std::greater(), &WasteRow::bytes),
                  *of_regions);
      ++findings.census.waste_totals->findings;
      findings.census.waste_totals->bytes += of_regions->bytes;
    }
    if (!has_contents)
      findings.notes.emplace_back("without values, copies, builders and arrays of zeros cannot be found");
  };
}

}  // namespace heapcensus
