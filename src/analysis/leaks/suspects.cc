#include "analysis/leaks/suspects.h"

#include <algorithm>
#include <set>

#include "analysis/leaks/accumulation.h"
#include "analysis/leaks/suspect_summary.h"
#include "base/java_names.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

using Id = RetainerTree::Id;

constexpr std::size_t kContentRows = 6;
constexpr std::size_t kOtherPaths = 3;

std::vector<Node> SamplesOf(const RetainerTree& tree, const std::vector<Id>& groups) {
  std::vector<Node> samples;
  for (const Id id : groups) samples.insert(samples.end(), tree.Samples(id).begin(), tree.Samples(id).end());
  return samples;
}

/// Looks through the JDK's collections for the application's objects that retain most of each group.
void FindElements(const RetainerTree& tree, const Labels& labels, const std::vector<Id>& groups,
                  SuspectContext& context) {
  for (const Id group : groups) {
    const auto is_element = [&](Id id) {
      const std::string& name = labels[tree[id].class_name];
      return !IsJdkName(name) && !name.ends_with("[]");
    };
    Id at = group;
    while (!is_element(at) && !tree.Children(at).empty()) at = tree.Children(at).front();
    const std::string& name = labels[tree[at].class_name];
    const bool most = !tree.IsFlat(at) && tree[at].retained.bytes * 2 > tree[group].retained.bytes;
    if (at == group || !is_element(at) || !most || (group != groups[0] && name != context.element_class)) {
      context.element_count = 0;
      return;
    }
    context.element_count += tree[at].own.count;
    context.element_class = name;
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

/// Clearing one field frees nothing that another holds too, so a suspect that several hold names them.
void FindHolders(const RetainerTree& tree, const std::vector<Id>& groups, const SamplePaths& paths_of,
                 Suspect& suspect, SuspectContext& context) {
  const std::vector<Node> samples = SamplesOf(tree, groups);
  const Paths shortest = paths_of.shortest(samples);
  suspect.path = shortest.paths.at(0).path;
  const std::string holder = HolderText(suspect.path);
  std::uint64_t alike = 0;
  for (const HeldPath& held : shortest.paths) alike += HolderText(held.path) == holder ? held.count : 0;
  context.one_way = alike * 10 >= shortest.count * 9;

  const std::set<Node> distinct(samples.begin(), samples.end());
  const bool sampled = distinct.size() < suspect.count;
  suspect.path.more_threads = sampled && suspect.path.thread_count > 1;
  const RetainerTree::Group& group = tree[groups[0]];
  if (tree.Field(groups[0]) != 0 || group.is_class || group.is_loader || group.is_thread) return;
  std::set<std::string> named{holder};
  for (HeldPath& held : paths_of.by_every_referrer({distinct.begin(), distinct.end()}).paths) {
    const std::vector<PathStep>& steps = held.path.steps;
    const bool from_within = !steps.back().repeats.empty() ||
                             std::any_of(steps.begin(), steps.end() - 1,
                                         [&](const PathStep& step) { return step.name == suspect.name; });
    const bool passing = held.path.root == "stack" && !sampled;
    if (from_within || passing || held.count * 2 < distinct.size() ||
        suspect.other_paths.size() == kOtherPaths)
      continue;
    held.path.more_threads = sampled && held.path.thread_count > 1;
    if (named.insert(HolderText(held.path)).second) suspect.other_paths.push_back(std::move(held.path));
  }
}

bool IsBelow(const RetainerTree& tree, Id low, Id high) {
  while (low > high) low = tree.Parent(low);
  return low == high;
}

/// Eight threads that each leak an eighth of the heap in the same way are one suspect.
std::vector<AccumulationPoint> Merged(const RetainerTree& tree, const std::vector<AccumulationPoint>& points,
                                      const SamplePaths& paths_of) {
  std::vector<AccumulationPoint> merged;
  std::vector<RootPath> shapes;
  for (const AccumulationPoint& point : points) {
    const RootPath shape = paths_of.shortest(SamplesOf(tree, point.groups)).paths.at(0).path;
    std::size_t at = 0;
    const auto inside = [&](Id other) { return IsBelow(tree, other, point.groups[0]); };
    while (at < merged.size() &&
           !(SameShape(shapes[at], shape) &&
             std::none_of(merged[at].groups.begin(), merged[at].groups.end(), inside))) {
      ++at;
    }
    if (at == merged.size()) {
      merged.push_back(point);
      shapes.push_back(shape);
    } else {
      merged[at].groups.push_back(point.groups[0]);
      merged[at].weight += point.weight;
    }
  }
  std::stable_sort(merged.begin(), merged.end(), [](auto& a, auto& b) { return a.weight > b.weight; });
  return merged;
}

}  // namespace

std::vector<Suspect> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                  const SamplePaths& paths_of) {
  std::vector<Suspect> suspects;
  for (const AccumulationPoint& point : Merged(tree, FindAccumulationPoints(tree, labels), paths_of)) {
    Suspect suspect;
    suspect.name = labels[tree.Type(point.groups[0])];
    for (const Id id : point.groups) {
      suspect.count += tree[id].own.count;
      suspect.retained_bytes += tree[id].retained.bytes;
      suspect.retained_count += tree[id].retained.count;
    }
    const auto [by_class, loaders] = tree.Contents(point.groups);
    for (const auto& [name, tally] : by_class)
      suspect.contents.push_back({labels[name], tally.count, tally.bytes});
    std::sort(suspect.contents.begin(), suspect.contents.end(), [](const ContentRow& a, const ContentRow& b) {
      return std::tie(b.bytes, a.name) < std::tie(a.bytes, b.name);
    });
    suspect.contents.resize(std::min(suspect.contents.size(), kContentRows));
    SuspectContext context;
    context.heap_bytes = tree[RetainerTree::kTop].retained.bytes;
    context.loaders_inside = tree[point.groups[0]].is_loader ? 0 : loaders;
    context.class_copies = ClassCopies(tree, point.groups);
    FindElements(tree, labels, point.groups, context);
    FindHolders(tree, point.groups, paths_of, suspect, context);
    suspect.summary = Summarise(suspect, context);
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

}  // namespace heapcensus
