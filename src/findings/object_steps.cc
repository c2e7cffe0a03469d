#include "findings/object_steps.h"

#include <cstddef>
#include <map>
#include <string>

#include "analysis/objects/largest_objects.h"
#include "findings/route_text.h"
#include "findings/suspect_text.h"

namespace heapcensus {
namespace {

// More would bury the rest of the report.
constexpr std::uint32_t kBufferOwnersShown = 5;

}  // namespace

Keeper KeepSuspects(std::vector<SuspectFacts> suspects, const LiveObjects& live, const Origins& origins,
                    bool with_values) {
  std::vector<Suspect> described;
  described.reserve(suspects.size());
  for (SuspectFacts& facts : suspects) {
    if (with_values) AddValues(live, facts);
    described.push_back(SuspectOf(facts, live.total.bytes));
    described.back().allocated = origins.Of(live, facts.tracked, facts.retained.bytes);
  }
  return [described](Findings& findings) { findings.census.suspects = described; };
}

Keeper KeepPaths(const LiveObjects& live, const Routes& routes, const std::string& class_name,
                 const Origins& origins) {
  Paths paths = PathsOf(routes, class_name);
  for (std::size_t i = 0; i < paths.paths.size(); ++i)
    paths.paths[i].allocated = origins.Of(live, routes.listed[i].tracked, routes.listed[i].bytes);
  return [paths](Findings& findings) { findings.census.paths = paths; };
}

Keeper KeepNativeMemory(LiveObjects& live, Searches& searches, const Request& request) {
  const NativeMemory found = FindNativeMemory(live, searches, request.share_percent / 100,
                                              request.top == 0 ? 0 : kBufferOwnersShown);
  std::vector<NativeRow> rows;
  std::vector<Suspect> suspects;
  for (const NativeFacts& facts : found.kinds) {
    rows.push_back(RowOf(facts));
    if (facts.suspect) suspects.push_back(SuspectOf(facts));
  }
  return [rows, suspects, buffers = PathsOf(found.buffers, "java.nio.DirectByteBuffer")](Findings& findings) {
    Census& census = findings.census;
    census.direct_buffers = buffers;
    census.native = rows;
    if (census.suspects) census.suspects = Ranked(*census.suspects, suspects);
  };
}

Keeper KeepFields(const std::optional<FieldsFound>& found) {
  std::optional<FieldSizes> sizes;
  if (found) {
    sizes = {found->floor_bytes, {}};
    for (const FieldFacts& field : found->fields) {
      FieldRow& row =
          sizes->rows.emplace_back(FieldRow{TextOf(field.name), field.owners, field.retained_bytes});
      for (const std::size_t other : field.within) row.within.push_back(TextOf(found->fields[other].name));
      if (field.route) row.path = PathOf(*field.route);
    }
  }
  return [sizes](Findings& findings) { findings.census.fields = sizes; };
}

Keeper KeepLoaders(LiveObjects& live, Searches& searches, const LoaderTable& table,
                   const std::vector<std::uint64_t>& retained, std::uint32_t top) {
  const Loaders loaders = table.Finish(retained, top, [&](const std::vector<Node>& nodes) {
    const Skeleton tree = searches.PathsTo(nodes);
    std::vector<RootPath> paths;
    paths.reserve(nodes.size());
    for (const Node node : nodes) paths.push_back(PathOf(UsualRoute(live, tree, {node})));
    return paths;
  });
  return [loaders](Findings& findings) { findings.census.loaders = loaders; };
}

Keeper KeepSubjectPaths(LiveObjects& live, Searches& searches, const std::vector<Node>& subjects) {
  std::vector<SubjectFinding> found(subjects.size());
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const Node node = subjects[i];
    if (live.IsLive(node) && !live.marks.only_soft.Contains(node))
      found[i].path = PathOf(UsualRoute(live, searches.PathsTo({node}), {node}));
  }
  return [found](Findings& findings) { findings.subjects = found; };
}

Keeper KeepObjects(Passes& passes, const std::vector<bool>& subject, const Request& request,
                   const Origins& origins, bool with_values) {
  std::vector<ObjectRow> rows;
  for (const ObjectFacts& object :
       FindLargestObjects(passes, request.classes.empty() ? std::nullopt : std::optional(subject),
                          ObjectsListed(request), with_values)) {
    ObjectRow& row = rows.emplace_back(ObjectRow{TextOf(object.type),
                                                 object.bytes,
                                                 object.retained_bytes,
                                                 object.entries,
                                                 {},
                                                 PathOf(object.route),
                                                 ValuesOf(object.values)});
    row.allocated = origins.Of(passes.live(), object.tracked, object.retained_bytes);
    for (const ObjectFacts::Field& field : object.fields)
      row.fields.push_back({TextOf(field.link), TextOf(field.type), 1, field.retained_bytes, {}});
  }
  return [rows](Findings& findings) { findings.census.objects = rows; };
}

std::vector<std::vector<FieldUse>> HoldersOfClasses(Passes& passes) {
  constexpr std::size_t kHoldersNamed = 4;
  LiveObjects& live = passes.live();
  std::vector<std::map<std::string, std::uint64_t>> counts(live.classes.size());

  std::vector<std::vector<FieldUse>> holders(live.classes.size());
  for (const auto& [target, example, edge, count] : passes.References()) {
    const std::string& holder = live.ClassName(example);
    const Link& link = live.labels.links[live.EdgeLabel(example, edge, kNoNode)];
    const std::string name = edge.kind == EdgeKind::kElement ? "elements of " + holder
                             : edge.kind == EdgeKind::kStack ? "local variables"
                                                             : TextOf(FieldName{holder, link});
    counts[target][name] += count;
  }
  for (ClassId id = 0; id < holders.size(); ++id) {
    std::vector<FieldUse>& uses = holders[id];
    for (const auto& [name, count] : counts[id]) uses.push_back({name, count});
    std::ranges::stable_sort(uses, std::greater(), &FieldUse::references);
    uses.resize(std::min(uses.size(), kHoldersNamed));
  }
  return holders;
}

}  // namespace heapcensus
