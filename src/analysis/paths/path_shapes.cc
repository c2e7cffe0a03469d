#include "analysis/paths/path_shapes.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr unsigned kLongestLoop = 8;
constexpr unsigned kLongPath = 32;  // From here on, any class may close a loop.
constexpr unsigned kMaxSteps = 64;
constexpr std::size_t kMaxRepeats = 8;
constexpr std::size_t kThreadsNamed = 3;

enum Tag : std::uint32_t { kStrong, kSoft, kStart };

}  // namespace

PathShapes::Id PathShapes::Add(const Shape& shape) {
  shapes_.push_back(shape);
  return static_cast<Id>(shapes_.size() - 1);
}

PathShapes::Id PathShapes::Start(Origin origin, Label local, Node node) {
  const Label type = live_.TypeLabel(node);
  const std::uint32_t step = steps_.Number({std::bit_cast<std::uint16_t>(origin), local, type, kStart});
  if (step == step_ends_.size()) step_ends_.push_back(Add({node, kNone, local, type, origin, 0, false}));
  return step_ends_[step];
}

PathShapes::Id PathShapes::Step(Id from, Label link, Node node, bool soft) {
  const Label type = live_.TypeLabel(node);
  if (shapes_[from].depth >= kMaxSteps) {
    if (shapes_[from].depth > kMaxSteps) from = shapes_[from].parent;
    link = labels_.links.Of({LinkKind::kFurther});
  }
  const std::uint32_t step = steps_.Number({from, link, type, soft ? kSoft : kStrong});
  if (step == step_ends_.size()) {
    const Shape before = shapes_[from];
    const Id earlier = Fold(from, link, type, soft || before.soft);
    step_ends_.push_back(earlier != kNone
                             ? earlier
                             : Add({node, from, link, type, before.origin,
                                    static_cast<std::uint8_t>(before.depth + 1), soft || before.soft}));
  }
  return step_ends_[step];
}

// A list within a list is no loop, so the JDK's classes and arrays close only loops of one step.
PathShapes::Id PathShapes::Fold(Id from, Label link, Label type, bool soft) {
  const Type& reached = labels_.types[type];
  const bool generic = !reached.is_class_object && (IsJdkName(reached.name) || IsArrayName(reached.name));
  unsigned reach = generic && shapes_[from].depth < kLongPath ? 1 : kLongestLoop;
  std::vector<Label> links{link};
  for (Id at = from; at != kNone && reach-- > 0 && shapes_[at].soft == soft; at = shapes_[at].parent) {
    if (shapes_[at].type == type) {
      std::vector<Label>& repeats = repeats_[at];
      for (auto it = links.rbegin(); it != links.rend() && repeats.size() < kMaxRepeats; ++it) {
        if (std::ranges::count(repeats, *it) == 0) repeats.push_back(*it);
      }
      return at;
    }
    links.push_back(shapes_[at].link);
  }
  return kNone;
}

void PathShapes::Count(Id shape, Node thread, std::uint64_t bytes, const std::vector<Node>& tracked) {
  Held& held = held_[shape];
  held.tracked.insert(held.tracked.end(), tracked.begin(), tracked.end());
  held.tally.Add(bytes);
  if (thread != kNoNode) held.bytes_by_thread[thread] += bytes;
}

Route PathShapes::Describe(Id id) const {
  Route route;
  route.origin = shapes_[id].origin;
  route.soft = shapes_[id].soft;
  for (Id at = id; at != kNone; at = shapes_[at].parent) {
    const Shape& shape = shapes_[at];
    Hop& hop = route.hops.emplace_back(Hop{labels_.links[shape.link], labels_.types[shape.type]});
    hop.id = live_.IdOf(shape.example);
    if (shape.parent == kNone) route.method = std::exchange(hop.link, {}).name;
    if (const auto found = repeats_.find(at); found != repeats_.end()) {
      for (const Label link : found->second) hop.repeats.push_back(labels_.links[link]);
    }
  }
  // A static field names its class.
  const std::size_t hops = route.hops.size();
  if (route.origin.kind == Origin::Kind::kStatic && hops > 1 &&
      route.hops[hops - 2].link.kind == LinkKind::kStaticField)
    route.hops.pop_back();
  std::ranges::reverse(route.hops);
  return route;
}

Routes PathShapes::Finish(std::uint32_t top) const {
  Routes routes;
  std::vector<Id> ranked;
  for (const auto& [id, held] : held_) {
    ranked.push_back(id);
    routes.count += held.tally.count;
    routes.bytes += held.tally.bytes;
  }
  routes.route_count = ranked.size();
  std::ranges::stable_sort(ranked,
                           [&](Id a, Id b) { return held_.at(a).tally.bytes > held_.at(b).tally.bytes; });
  if (top != 0 && ranked.size() > top) ranked.resize(top);
  for (const Id id : ranked) {
    const Held& held = held_.at(id);
    Route route = Describe(id);
    std::vector<std::pair<Node, std::uint64_t>> threads(held.bytes_by_thread.begin(),
                                                        held.bytes_by_thread.end());
    std::ranges::stable_sort(threads, [](auto& a, auto& b) { return a.second > b.second; });
    route.thread_count = threads.size();
    for (std::size_t i = 0; i < std::min(threads.size(), kThreadsNamed); ++i) {
      if (std::string name = live_.ThreadName(threads[i].first); !name.empty())
        route.threads.push_back(std::move(name));
    }
    routes.listed.push_back({held.tally.count, held.tally.bytes, std::move(route), held.tracked});
  }
  return routes;
}

}  // namespace heapcensus
