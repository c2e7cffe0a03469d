#include "analysis/objects/largest_objects.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>

#include "analysis/dominators/object_tree.h"
#include "analysis/dominators/tracked_below.h"
#include "analysis/node_map.h"
#include "analysis/objects/collections.h"
#include "analysis/objects/identity.h"

namespace heapcensus {
namespace {

constexpr std::size_t kFieldsNamed = 3;
constexpr std::uint64_t kSmallestField = 100;  // As a part of its object.

bool StandsForItself(const LiveHeap& live, Node node, Node dominator) {
  if (dominator == kNoNode) return true;
  const ClassId id = live.ClassOf(node);
  const ClassId above = live.ClassOf(dominator);
  if (id == above) return live.IsClassObject(node);
  if (live.RoleOf(above) == Role::kPlain) return live.RoleOf(id) != Role::kPart || !live.Array(dominator);
  const std::optional<ArrayView> array = live.Array(node);
  return live.RoleOf(id) != Role::kPart && !(array && array->type == ValueType::kReference) &&
         Unwrapped(live, dominator) != node;
}

void FindTracked(LiveHeap& live, const std::vector<Node>& nodes, std::vector<ObjectFacts>& objects) {
  NodeMap<std::size_t> places;
  for (std::size_t place = 0; place < nodes.size(); ++place) places[nodes[place]] = place;
  TrackedBelow tracked(live);
  live.ForEachRetained([&](Node node, Node dominator, std::uint64_t /*bytes*/) {
    std::vector<Node> below = tracked.Take(node);
    if (const auto* place = below.empty() ? nullptr : places.Find(node)) objects[*place].tracked = below;
    tracked.Give(dominator, std::move(below));
    return false;
  });
}

using Sized = std::pair<std::uint64_t, Node>;

/// Keeps the `top` largest of what it is offered.
class Ranking {
 public:
  explicit Ranking(std::size_t top) : top_(top) {}

  /// What a newcomer must exceed.
  std::uint64_t floor() const { return largest_.size() == top_ ? largest_.top().first : 0; }
  /// Returns the one that it pushes out, or kNoNode.
  Node Add(std::uint64_t bytes, Node node) {
    largest_.emplace(bytes, node);
    if (largest_.size() <= top_) return kNoNode;
    const Node out = largest_.top().second;
    largest_.pop();
    return out;
  }
  std::vector<Sized> TakeSorted() {
    std::vector<Sized> sorted(largest_.size());
    for (; !largest_.empty(); largest_.pop()) sorted[largest_.size() - 1] = largest_.top();
    return sorted;
  }

 private:
  std::size_t top_;
  std::priority_queue<Sized, std::vector<Sized>, std::greater<>> largest_;
};

/// Finds the largest objects and their largest fields in one pass, since a pass reads the whole heap. An
/// object comes after all that it dominates, so those wait for it, unless they are too small to be named.
class LargestWithFields {
 public:
  LargestWithFields(const LiveHeap& live, const std::optional<std::vector<bool>>& subject, std::size_t top)
      : live_(live), subject_(subject), ranking_(top) {}

  bool operator()(Node node, Node dominator, std::uint64_t bytes) {
    if (bytes * kSmallestField < ranking_.floor()) [[likely]]
      return false;
    if (bytes > ranking_.floor() &&
        (subject_ ? bool{(*subject_)[live_.ClassOf(node)]} : StandsForItself(live_, node, dominator)))
      below_.erase(ranking_.Add(bytes, node));
    else
      below_.erase(node);
    if (dominator == kNoNode) return false;
    const ClassId above = live_.ClassOf(dominator);
    if ((subject_ ? bool{(*subject_)[above]} : live_.RoleOf(above) != Role::kPart) && !live_.Array(dominator))
      below_[dominator].emplace_back(bytes, node);
    return false;
  }

  std::vector<Sized> TakeSorted() { return ranking_.TakeSorted(); }

  /// What `node` retains, if `dominator` is among the largest and dominates it directly; else 0.
  std::uint64_t Below(Node dominator, Node node) {
    const std::vector<Sized>& below = below_[dominator];
    const auto found = std::ranges::find(below, node, &Sized::second);
    return found == below.end() ? 0 : found->first;
  }

 private:
  const LiveHeap& live_;
  const std::optional<std::vector<bool>>& subject_;
  Ranking ranking_;
  std::unordered_map<Node, std::vector<Sized>> below_;
};

std::vector<ObjectFacts::Field> LargestFields(LiveHeap& live, Sized object,
                                              const std::function<std::uint64_t(Node)>& retained) {
  std::vector<ObjectFacts::Field> fields;
  if (live.Array(object.second)) return fields;
  std::set<Node> named;
  live.ForEachEdge(object.second, [&](Node to, Edge edge) {
    const std::uint64_t bytes = edge.kind == EdgeKind::kInternal || !live.IsLive(to) ? 0 : retained(to);
    if (bytes * kSmallestField >= object.first && named.insert(to).second)
      fields.push_back({live.labels.links[live.EdgeLabel(object.second, edge, to)],
                        live.labels.types[live.TypeLabel(to)], bytes});
  });
  std::ranges::stable_sort(fields, std::greater(), &ObjectFacts::Field::retained_bytes);
  fields.resize(std::min(fields.size(), kFieldsNamed));
  return fields;
}

std::vector<Sized> LargestIn(const ObjectTree& tree, const LiveHeap& live,
                             const std::optional<std::vector<bool>>& subject, std::size_t top) {
  Ranking ranking(top);
  std::uint64_t floor = 0;
  live.marks.live.ForEach([&](Node node) {
    if (tree.RetainedBy(node) <= floor) [[likely]]
      return;
    if (subject ? !(*subject)[live.ClassOf(node)] : !StandsForItself(live, node, tree.DominatorOf(node)))
      return;
    ranking.Add(tree.RetainedBy(node), node);
    floor = ranking.floor();
  });
  return ranking.TakeSorted();
}

}  // namespace

std::vector<std::pair<std::uint64_t, Node>> Largest(
    LiveHeap& live, std::size_t top, const std::function<bool(Node node, Node dominator)>& counts) {
  Ranking ranking(top);
  live.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    if (bytes > ranking.floor() && counts(node, dominator)) ranking.Add(bytes, node);
    return false;
  });
  return ranking.TakeSorted();
}

LargestObjects FindLargestObjects(LiveHeap& live, const std::optional<std::vector<bool>>& subject,
                                  std::size_t top, Thoroughness thoroughness, bool with_values) {
  constexpr std::size_t kLongestChain = 24;
  const std::size_t candidates = subject ? top : 2 * top + kLongestChain;
  std::optional<LargestWithFields> search;
  const auto afresh = [&] { return std::ref(search.emplace(live, subject, candidates)); };
  LargestObjects found;
  const ObjectTree* kept = live.tree ? live.tree() : nullptr;
  const auto tiny_bytes =
      static_cast<std::uint64_t>(static_cast<double>(live.total.bytes) * LargestObjects::kTinyShare);
  found.lacks_tiny = kept == nullptr && thoroughness == Thoroughness::kNearlyAll &&
                     live.ForEachRetainerOver(tiny_bytes, afresh());
  if (kept == nullptr && !found.lacks_tiny) {
    if (thoroughness != Thoroughness::kAll) {
      found.may_lack_large = !live.ForEachLargeRetainer(LargestObjects::kLargeShare, afresh());
      found.only_large = !found.may_lack_large || thoroughness == Thoroughness::kLargeAtMost;
    }
    if (!found.only_large) live.ForEachRetained(afresh());
  }
  const std::vector<Sized> largest =
      kept != nullptr ? LargestIn(*kept, live, subject, candidates) : search.value().TakeSorted();
  const auto retained_below = [&](Node dominator, Node node) {
    if (kept == nullptr) return search.value().Below(dominator, node);
    return kept->DominatorOf(node) == dominator ? kept->RetainedBy(node) : 0;
  };
  std::vector<Node> nodes;
  nodes.reserve(largest.size());
  for (const auto& [bytes, node] : largest) nodes.push_back(node);
  const Skeleton tree = kept != nullptr ? kept->PathsTo(nodes) : live.PathsTo(nodes);
  nodes.clear();
  std::vector<ObjectFacts>& objects = found.objects;
  for (auto each = largest.begin(); each != largest.end() && nodes.size() < top; ++each) {
    const auto [bytes, node] = *each;
    // Of a chain in which each object retains little but the next, the last stands for all: its path has the
    // others.
    // But an array says less than the object that has it.
    const auto is_in = [&](Node outer, Node inner) {
      return std::ranges::count(TrailTo(live, tree, inner).nodes, outer) > 0;
    };
    bool only_leads_on =
        !subject && live.Array(node) &&
        std::ranges::any_of(objects, [&, size = bytes, array = node](const ObjectFacts& listed) {
          return size * 100 >= listed.retained_bytes * 98 && is_in(listed.node, array);
        });
    for (auto next = each + 1;
         !subject && next != largest.end() && next->first * 100 >= bytes * 98 && !only_leads_on; ++next)
      only_leads_on = (!live.Array(next->second) || live.Array(node) || live.IsClassObject(node)) &&
                      is_in(node, next->second);
    if (only_leads_on) continue;
    nodes.push_back(node);
    objects.push_back({node,
                       live.labels.types[live.TypeLabel(node)],
                       live.BytesOf(node),
                       bytes,
                       CountEntries(live, node),
                       LargestFields(live, *each, [&](Node to) { return retained_below(each->second, to); }),
                       {},
                       {}});
  }
  found.lacks_tiny = found.lacks_tiny && nodes.size() < top;
  if (!live.tracked.empty() && !found.only_large) FindTracked(live, nodes, objects);
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    ObjectFacts& object = objects[place];
    object.route = UsualRoute(live, tree, {nodes[place]});
    if (!with_values) continue;
    const Trail trail = TrailTo(live, tree, nodes[place]);
    LabelHops(live, {&trail}, object.route);

    object.values = Identify(live, nodes[place]);
    if (object.values.empty()) object.values = object.route.hops.back().values;  // Its key, if it has one.
    if (const std::optional<Identifier> prefix = CommonKeyPrefix(live, nodes[place]))
      object.values.push_back(*prefix);
    for (Identifier& part : SummariseKeys(live, nodes[place])) object.values.push_back(std::move(part));
  }
  return found;
}

std::vector<std::uint64_t> LargestOfEachClass(LiveHeap& live) {
  std::vector<std::uint64_t> largest(live.classes.size());
  live.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
    std::uint64_t& most = largest[live.ClassOf(node)];
    most = std::max(most, bytes);
    return false;
  });
  return largest;
}

}  // namespace heapcensus
