#include "analysis/leaks/suspects.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <tuple>

#include "analysis/leaks/accumulation.h"
#include "analysis/objects/identity.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

using Id = RetainerTree::Id;

constexpr std::size_t kContentRows = 6;
// The JDK's own tables are a large part only of a heap that is nearly empty.
constexpr std::uint64_t kUsualJdkBytes = 4 << 20;

std::vector<Node> SamplesOf(const RetainerTree& tree, const std::vector<Id>& groups) {
  std::vector<Node> samples;
  for (const Id id : groups) samples.insert(samples.end(), tree.Samples(id).begin(), tree.Samples(id).end());
  return samples;
}

/// Looks through the JDK's collections for the application's objects that retain most of each group.
void FindElements(const RetainerTree& tree, const Labels& labels, const std::vector<Id>& groups,
                  SuspectFacts& suspect) {
  const auto name_of = [&](Id id) -> const std::string& { return labels.types[tree[id].class_name].name; };
  const auto is_element = [&](Id id) {
    return !IsJdkName(name_of(id)) && !IsArrayName(name_of(id)) &&
           labels.types[tree[id].class_name].role == Role::kPlain;
  };
  for (const Id group : groups) {
    Id at = group;
    while (!is_element(at) && !tree.Children(at).empty()) at = tree.Children(at).front();
    const bool most = !tree.IsFlat(at) && tree[at].retained.bytes * 2 > tree[group].retained.bytes;
    if (at == group || !is_element(at) || !most ||
        (group != groups[0] && name_of(at) != suspect.element_class)) {
      suspect.element_count = 0;
      return;
    }
    suspect.element_count += tree[at].own.count;
    suspect.element_class = name_of(at);
  }
}

/// How many Class objects of one name the groups hang from.
std::uint64_t ClassCopies(const RetainerTree& tree, const std::vector<Id>& groups) {
  std::set<Id> classes;
  for (Id at : groups) {
    while (at != RetainerTree::kTop && !tree[at].is_class) at = tree.Parent(at);
    if (at != RetainerTree::kTop) classes.insert(at);
  }
  std::uint64_t copies = 0;
  for (const Id id : classes) copies += tree[id].own.count;
  return copies;
}

void KeepLargest(const Labels& labels, const std::map<Label, Tally>& by_class, SuspectFacts& suspect) {
  for (const auto& [name, tally] : by_class) {
    suspect.retained += tally;
    suspect.contents.emplace_back(labels.types[name].name, tally);
  }
  std::ranges::sort(suspect.contents, [](const auto& a, const auto& b) {
    return std::tie(b.second.bytes, a.first) < std::tie(a.second.bytes, b.first);
  });
  suspect.contents.resize(std::min(suspect.contents.size(), kContentRows));
}

void FindContents(const RetainerTree& tree, const std::vector<Id>& groups, const SuspectSources& sources,
                  SuspectFacts& suspect) {
  // Several objects also retain what they share with each other, which the tree has further up.
  if (suspect.count == 1 && tree[groups[0]].is_large && sources.live.tracked.empty()) {
    const auto [by_class, loaders] = tree.Contents(groups[0]);
    KeepLargest(sources.live.labels, by_class, suspect);
    suspect.loaders_inside = loaders;
  } else {
    SetContents(sources.live, sources.live.RetainedTogether(sources.members_of(groups)), suspect);
  }
  if (tree[groups[0]].is_loader) suspect.loaders_inside = 0;
}

/// Where the memory lies in the application's own object, the field to look at is one of that object's.
std::vector<Id> GroupsToBlame(const RetainerTree& tree, const Labels& labels, const std::vector<Id>& groups) {
  const Type& type = labels.types[tree.TypeOf(groups[0])];
  if (groups.size() > 1 || tree[groups[0]].own.count > 1 || tree[groups[0]].is_loader ||
      type.is_class_object || type.role != Role::kPlain || IsJdkName(type.name) || IsArrayName(type.name) ||
      tree.Children(groups[0]).empty())
    return groups;
  const Id child = tree.Children(groups[0]).front();
  return !tree.IsFlat(child) && tree[child].retained.bytes * 10 >= tree[groups[0]].retained.bytes * 7
             ? std::vector{child}
             : groups;
}

/// The JVM's records of objects that are in use stay for as long as those objects do.
void BlameFinalizable(const SuspectSources& sources, std::vector<Node>& targets, SuspectFacts& suspect) {
  suspect.finalizers = CountFinalizers(sources.live);
  if (suspect.finalizers->in_use * 2 <= suspect.finalizers->count) return;
  std::vector<Node> objects;
  for (const Node record : targets) {
    const Node object = sources.live.Follow(record, "referent");
    if (object != kNoNode && !sources.live.marks.only_soft.Contains(object)) objects.push_back(object);
  }
  if (!objects.empty()) targets = objects;
}

/// For a suspect whose holders were looked for further down, where `blamed_bytes` of it lie.
void EndAtSuspect(std::uint64_t blamed_bytes, const SuspectSources& sources, SuspectFacts& suspect) {
  Holders& holders = suspect.holders;
  if (holders.left == Holders::Left::kNothing && blamed_bytes * 100 < suspect.retained.bytes * 99)
    holders.left = Holders::Left::kLittle;
  std::vector<Hop>& hops = holders.all[0].route.hops;
  const auto own =
      std::find_if(hops.rbegin(), hops.rend(), [&](const Hop& hop) { return hop.type == suspect.type; });
  if (own != hops.rend()) {
    hops.erase(own.base(), hops.end());
  } else {  // The route has folded it into a loop.
    hops = UsualRoute(sources.live, sources.holders.PathsTo(suspect.samples), suspect.samples).hops;
  }
}

bool IsUsualInTheJdk(const SuspectFacts& suspect) {
  const Holder::Kind kind = suspect.holders.all[0].kind;
  const bool of_jdk =
      kind > Holder::Kind::kLocal && suspect.holders.all[0].route.origin.root != RootKind::kNone &&
      std::ranges::all_of(suspect.contents, [](const auto& row) { return IsJdkName(row.first); });
  return of_jdk && suspect.retained.bytes < kUsualJdkBytes;
}

bool IsBelow(const RetainerTree& tree, Id low, Id high) {
  while (low > high) low = tree.Parent(low);
  return low == high;
}

/// Eight threads that each leak an eighth of the heap in the same way are one suspect.
std::vector<AccumulationPoint> Merged(const RetainerTree& tree, const std::vector<AccumulationPoint>& points,
                                      const SuspectSources& sources) {
  if (points.size() < 2) return points;
  std::vector<AccumulationPoint> merged;
  std::vector<Route> shapes;
  for (const AccumulationPoint& point : points) {
    const std::vector<Node> samples = SamplesOf(tree, point.groups);
    const Route shape = UsualRoute(sources.live, sources.holders.PathsTo(samples), samples);
    std::size_t at = 0;
    const auto inside = [&](Id other) { return IsBelow(tree, other, point.groups[0]); };
    while (at < merged.size() &&
           !(SameShape(shapes[at], shape) && std::ranges::none_of(merged[at].groups, inside)))
      ++at;
    if (at == merged.size()) {
      merged.push_back(point);
      shapes.push_back(shape);
    } else {
      merged[at].groups.push_back(point.groups[0]);
      merged[at].weight += point.weight;
    }
  }
  std::ranges::stable_sort(merged, std::greater(), &AccumulationPoint::weight);
  return merged;
}

}  // namespace

void SetContents(LiveHeap& live, Retained retained, SuspectFacts& suspect) {
  const std::vector<Tally>& gone = retained.by_class;
  suspect.tracked = std::move(retained.tracked);
  std::map<Label, Tally> by_name;
  for (ClassId id = 0; id < gone.size(); ++id) {
    if (gone[id].count > 0) by_name[live.ClassLabel(id)] += gone[id];
    if (live.IsLoader(id)) suspect.loaders_inside += gone[id].count;
  }
  KeepLargest(live.labels, by_name, suspect);
}

void FindHolders(const std::vector<Node>& targets, std::uint64_t members, const SuspectSources& sources,
                 SuspectFacts& suspect) {
  LiveHeap& live = sources.live;
  suspect.holders = sources.holders.Of(targets);
  const bool sampled = std::set(targets.begin(), targets.end()).size() < members;
  for (Holder& holder : suspect.holders.all)
    holder.route.more_threads = sampled && holder.route.thread_count > 1;
  const Holder& first = suspect.holders.all[0];
  suspect.container = ContainerOf(live, first, members);
  if (suspect.holders.scattered) return;

  std::set<Node> owners;
  for (const auto& [trail, at] : first.trails) {
    if (first.kind == Holder::Kind::kField && first.link.kind == LinkKind::kField)
      owners.insert(trail.nodes[at - 1]);
  }
  suspect.owners = owners.size();
  if (!owners.empty()) suspect.owners_in_heap = live.marks.by_class[live.ClassOf(*owners.begin())].count;
  suspect.task_queue = FindTaskQueue(live, first, suspect.container);
  suspect.key_cycle = FindKeyCycle(live, first);
  suspect.virtual_threads = FindVirtualThreads(live, first, suspect.container, members);
  suspect.thread_variable = FindThreadVariable(live, first, sources.holders);
  const bool is_sole = std::ranges::count(suspect.holders.all, false, &Holder::is_local) == 1;
  if (is_sole && !suspect.task_queue && !suspect.thread_variable)
    suspect.indirect_holders = sources.holders.IndirectHolders(first);
}

std::vector<SuspectFacts> FindSuspects(const RetainerTree& tree, double share,
                                       const SuspectSources& sources) {
  const Labels& labels = sources.live.labels;
  std::vector<SuspectFacts> suspects;
  std::vector<Id> tops;
  for (const AccumulationPoint& point : Merged(tree, FindAccumulationPoints(tree, labels, share), sources)) {
    SuspectFacts suspect;
    suspect.type = labels.types[tree.TypeOf(point.groups[0])];
    for (const Id id : point.groups) suspect.count += tree[id].own.count;
    suspect.samples = SamplesOf(tree, point.groups);
    suspect.class_copies = ClassCopies(tree, point.groups);
    FindContents(tree, point.groups, sources, suspect);
    FindElements(tree, labels, point.groups, suspect);
    const std::vector<Id> blamed = GroupsToBlame(tree, labels, point.groups);
    std::vector<Node> targets = SamplesOf(tree, blamed);
    if (suspect.type == Type{std::string(kFinalizer)}) BlameFinalizable(sources, targets, suspect);
    FindHolders(targets, blamed == point.groups ? suspect.count : tree[blamed[0]].own.count, sources,
                suspect);
    if (blamed != point.groups) EndAtSuspect(tree[blamed[0]].retained.bytes, sources, suspect);
    if (IsUsualInTheJdk(suspect)) continue;
    suspects.push_back(std::move(suspect));
    tops.push_back(point.groups[0]);
  }
  for (std::size_t inner = 0; inner < tops.size(); ++inner) {
    std::optional<std::size_t>& within = suspects[inner].within;
    for (std::size_t outer = 0; outer < tops.size(); ++outer) {
      if (outer != inner && IsBelow(tree, tops[inner], tops[outer]) &&
          (!within || tops[outer] > tops[*within]))
        within = outer;
    }
  }
  return suspects;
}

void AddValues(const LiveHeap& live, SuspectFacts& suspect) {
  for (Holder& holder : suspect.holders.all) {
    std::vector<const Trail*> trails;
    trails.reserve(holder.trails.size());
    for (const auto& [trail, at] : holder.trails) trails.push_back(&trail);
    LabelHops(live, trails, holder.route);
  }
  // The name of a service that has only one instance says nothing.
  const Holder& first = suspect.holders.all[0];
  const auto& [trail, at] = first.trails[0];
  for (const Hop& hop : first.route.hops) {
    const auto same = std::ranges::find(trail.hops, hop.type, &Hop::type);
    if (hop.values.empty() || same == trail.hops.end()) continue;
    if (hop.values[0].is_far && !suspect.values.empty() && !suspect.values[0].is_far) continue;
    if (live.marks.by_class[live.ClassOf(trail.nodes[static_cast<std::size_t>(same - trail.hops.begin())])]
            .count > 1)
      std::tie(suspect.values, suspect.identified) = std::tie(hop.values, hop.type);
  }
  if (suspect.container.nodes.size() <= 3)
    suspect.key_summary = SummariseKeys(live, suspect.container.nodes.at(0));
  if (suspect.container.nodes.size() != 1) return;
  if (const std::optional<Identifier> prefix = CommonKeyPrefix(live, suspect.container.nodes[0]))
    suspect.values.push_back(*prefix);
}

}  // namespace heapcensus
