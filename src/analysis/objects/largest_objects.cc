#include "analysis/objects/largest_objects.h"

#include <algorithm>
#include <map>
#include <queue>

#include "analysis/dominators/tracked_below.h"
#include "analysis/node_map.h"
#include "analysis/objects/collections.h"
#include "analysis/objects/identity.h"

namespace heapcensus {
namespace {

constexpr std::size_t kFieldsNamed = 3;

bool StandsForItself(const LiveObjects& live, Node node, Node dominator) {
  if (dominator == kNoNode) return true;
  const ClassId id = live.reader.ClassOf(node);
  const ClassId above = live.reader.ClassOf(dominator);
  if (id == above) return live.reader.IsClassObject(node);
  if (live.RoleOf(above) == Role::kPlain) return live.RoleOf(id) != Role::kPart || !live.Array(dominator);
  const std::optional<ArrayView> array = live.Array(node);
  return live.RoleOf(id) != Role::kPart && !(array && array->type == ValueType::kReference) &&
         Unwrapped(live, dominator) != node;
}

void FindTracked(Passes& passes, const std::vector<Node>& nodes, std::vector<ObjectFacts>& objects) {
  NodeMap<std::size_t> places;
  for (std::size_t place = 0; place < nodes.size(); ++place) places[nodes[place]] = place;
  TrackedBelow tracked(passes.live());
  passes.ForEachRetained([&](Node node, Node dominator, std::uint64_t /*bytes*/) {
    std::vector<Node> below = tracked.Take(node);
    if (const auto* place = below.empty() ? nullptr : places.Find(node)) objects[*place].tracked = below;
    tracked.Give(dominator, std::move(below));
    return false;
  });
}

void FindFields(Passes& passes, const std::vector<Node>& nodes, std::vector<ObjectFacts>& objects) {
  LiveObjects& live = passes.live();
  NodeMap<std::map<Node, std::pair<std::size_t, Edge>>>
      holders;  // Of a field's object: by holder, its place and the field.
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    if (live.Array(nodes[place])) continue;
    live.reader.ForEachEdge(nodes[place], [&](Node to, Edge edge) {
      if (edge.kind != EdgeKind::kInternal) holders[to].emplace(nodes[place], std::pair(place, edge));
    });
  }
  passes.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    if (const auto* by_holder = holders.Find(node); by_holder != nullptr && by_holder->contains(dominator)) {
      const auto [place, edge] = by_holder->at(dominator);
      objects[place].fields.push_back({live.labels.links[live.EdgeLabel(dominator, edge, node)],
                                       live.labels.types[live.TypeLabel(node)], bytes});
    }
    return false;
  });
  for (ObjectFacts& object : objects) {
    std::ranges::stable_sort(object.fields, std::greater(), &ObjectFacts::Field::retained_bytes);
    object.fields.resize(std::min(object.fields.size(), kFieldsNamed));
  }
}

}  // namespace

std::vector<std::pair<std::uint64_t, Node>> Largest(
    Passes& passes, std::size_t top, const std::function<bool(Node node, Node dominator)>& counts) {
  using Sized = std::pair<std::uint64_t, Node>;
  std::priority_queue<Sized, std::vector<Sized>, std::greater<>> largest;
  passes.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    if ((largest.size() == top && bytes <= largest.top().first) || !counts(node, dominator)) return false;
    largest.emplace(bytes, node);
    if (largest.size() > top) largest.pop();
    return false;
  });
  std::vector<Sized> sorted(largest.size());
  for (; !largest.empty(); largest.pop()) sorted[largest.size() - 1] = largest.top();
  return sorted;
}

std::vector<ObjectFacts> FindLargestObjects(Passes& passes, const std::optional<std::vector<bool>>& subject,
                                            std::size_t top, bool with_values) {
  LiveObjects& live = passes.live();
  std::vector<ObjectFacts> objects;
  std::vector<Node> nodes;
  for (const auto& [bytes, node] : Largest(passes, top, [&](Node each, Node dominator) {
         return subject ? bool{(*subject)[live.reader.ClassOf(each)]}
                        : StandsForItself(live, each, dominator);
       })) {
    nodes.push_back(node);
    objects.push_back({live.labels.types[live.TypeLabel(node)],
                       live.reader.BytesOf(node),
                       bytes,
                       CountEntries(live, node),
                       {},
                       {},
                       {}});
  }
  FindFields(passes, nodes, objects);
  if (!live.tracked.empty()) FindTracked(passes, nodes, objects);
  const Skeleton tree = passes.PathsTo(nodes);
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    ObjectFacts& object = objects[place];
    object.route = UsualRoute(live, tree, {nodes[place]});
    if (!with_values) continue;
    const Trail trail = TrailTo(live, tree, nodes[place]);
    LabelHops(live, {&trail}, object.route);
    if (PassesSecret(trail, trail.nodes.size() - 1)) continue;
    object.values = Identify(live, nodes[place]);
    if (const std::optional<Identifier> prefix = CommonKeyPrefix(live, nodes[place]))
      object.values.push_back(*prefix);
  }
  return objects;
}

std::vector<std::uint64_t> LargestOfEachClass(Passes& passes) {
  const LiveObjects& live = passes.live();
  std::vector<std::uint64_t> largest(live.classes.size());
  passes.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
    std::uint64_t& most = largest[live.reader.ClassOf(node)];
    most = std::max(most, bytes);
    return false;
  });
  return largest;
}

}  // namespace heapcensus
