#include "analysis/leaks/suspects.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <tuple>

#include "analysis/leaks/accumulation.h"
#include "analysis/leaks/blame.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

using Id = RetainerTree::Id;

constexpr std::size_t kContentRows = 6;
constexpr std::size_t kOtherRoutes = 3;

std::vector<Node> SamplesOf(const RetainerTree& tree, const std::vector<Id>& groups) {
  std::vector<Node> samples;
  for (const Id id : groups) samples.insert(samples.end(), tree.Samples(id).begin(), tree.Samples(id).end());
  return samples;
}

/// Looks through the JDK's collections for the application's objects that retain most of each group.
void FindElements(const RetainerTree& tree, const Labels& labels, const std::vector<Id>& groups,
                  SuspectFacts& suspect) {
  const auto name_of = [&](Id id) -> const std::string& { return labels.types[tree[id].class_name].name; };
  const auto is_element = [&](Id id) { return !IsJdkName(name_of(id)) && !IsArrayName(name_of(id)); };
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

void FindContents(const RetainerTree& tree, const Labels& labels, const std::vector<Id>& groups,
                  const HeapQuestions& heap, SuspectFacts& suspect) {
  // Several objects also retain what they share with each other, which the tree has further up.
  const bool alone = suspect.count == 1 && tree[groups[0]].is_large;
  const auto [by_class, loaders] = alone ? tree.Contents(groups[0]) : heap.retained_together(groups);
  for (const auto& [name, tally] : by_class) {
    suspect.retained += tally;
    suspect.contents.emplace_back(labels.types[name].name, tally);
  }
  std::ranges::sort(suspect.contents, [](const auto& a, const auto& b) {
    return std::tie(b.second.bytes, a.first) < std::tie(a.second.bytes, b.first);
  });
  suspect.contents.resize(std::min(suspect.contents.size(), kContentRows));
  suspect.loaders_inside = tree[groups[0]].is_loader ? 0 : loaders;
}

/// Clearing one field frees nothing that another holds too, so a suspect that several hold names them.
void FindHolders(const RetainerTree& tree, const std::vector<Id>& groups, const HeapQuestions& heap,
                 SuspectFacts& suspect) {
  const std::vector<Node> samples = SamplesOf(tree, groups);
  const Routes shortest = heap.paths_to(samples);
  suspect.route = shortest.listed.at(0).route;
  std::uint64_t alike = 0;
  for (const HeldRoute& held : shortest.listed)
    alike += SameHolder(held.route, suspect.route) ? held.count : 0;
  suspect.one_way = alike * 10 >= shortest.count * 9;
  const std::set<Node> distinct(samples.begin(), samples.end());
  const bool sampled = distinct.size() < suspect.count;
  suspect.route.more_threads = sampled && suspect.route.thread_count > 1;

  const RetainerTree::Group& group = tree[groups[0]];
  if (tree.LinkOf(groups[0]) != 0 || group.is_class || group.is_loader || group.is_thread) return;
  for (HeldRoute& held : heap.by_every_referrer({distinct.begin(), distinct.end()}).listed) {
    Route& route = held.route;
    const bool from_within = !route.hops.back().repeats.empty() ||
                             std::any_of(route.hops.begin(), route.hops.end() - 1,
                                         [&](const Hop& hop) { return hop.type == suspect.type; });
    const bool passing = route.origin.kind == Origin::Kind::kStack && !sampled;
    if (from_within || passing || held.count * 2 < distinct.size() ||
        suspect.other_routes.size() == kOtherRoutes)
      continue;
    route.more_threads = sampled && route.thread_count > 1;
    const auto same = [&](const Route& named) { return SameHolder(named, route); };
    if (!same(suspect.route) && std::ranges::none_of(suspect.other_routes, same))
      suspect.other_routes.push_back(std::move(route));
  }
}

bool IsBelow(const RetainerTree& tree, Id low, Id high) {
  while (low > high) low = tree.Parent(low);
  return low == high;
}

/// Eight threads that each leak an eighth of the heap in the same way are one suspect.
std::vector<AccumulationPoint> Merged(const RetainerTree& tree, const std::vector<AccumulationPoint>& points,
                                      const HeapQuestions& heap) {
  if (points.size() < 2) return points;
  std::vector<AccumulationPoint> merged;
  std::vector<Route> shapes;
  for (const AccumulationPoint& point : points) {
    const Route shape = heap.paths_to(SamplesOf(tree, point.groups)).listed.at(0).route;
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

std::vector<SuspectFacts> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                       const HeapQuestions& heap) {
  std::vector<SuspectFacts> suspects;
  for (const AccumulationPoint& point : Merged(tree, FindAccumulationPoints(tree, labels), heap)) {
    SuspectFacts& suspect = suspects.emplace_back();
    suspect.type = labels.types[tree.TypeOf(point.groups[0])];
    for (const Id id : point.groups) suspect.count += tree[id].own.count;
    suspect.class_copies = ClassCopies(tree, point.groups);
    FindContents(tree, labels, point.groups, heap, suspect);
    FindElements(tree, labels, point.groups, suspect);
    FindHolders(tree, point.groups, heap, suspect);
  }
  return suspects;
}

}  // namespace heapcensus
