#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/leaks/suspects.h"
#include "analysis/paths/route.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

/// The last object on most of the paths that is neither a collection's part nor a link of a list.
Node CandidateAmong(LiveHeap& live, const Skeleton& tree, const std::vector<Node>& samples) {
  constexpr std::uint64_t kLongList = 1000;
  std::map<Node, std::pair<std::size_t, std::size_t>> met;  // On how many paths, and how far down.
  for (const Node sample : samples) {
    const Trail trail = TrailTo(live, tree, sample);
    const std::vector<Place> places = PlacesOf(trail.hops);
    for (std::size_t at = 0; at < places.size(); ++at) {
      const Type& type = trail.hops[at].type;
      const bool may_link = type.role == Role::kPlain && !IsArrayName(type.name) &&
                            live.marks.by_class[live.ClassOf(trail.nodes[at])].count > kLongList;
      if (may_link && std::ranges::count(trail.hops, type, &Hop::type) > 1) break;
      if (places[at] != Place::kInner) met[trail.nodes[at]] = {met[trail.nodes[at]].first + 1, at};
    }
  }
  std::erase_if(met, [&](const auto& each) { return each.second.first * 2 <= samples.size(); });
  return met.empty()
             ? kNoNode
             : std::ranges::max_element(met, {}, [](const auto& each) { return each.second.second; })->first;
}

}  // namespace

std::optional<SuspectFacts> FindLargestSuspect(LiveHeap& live) {
  constexpr std::uint64_t kSamples = 256;
  std::vector<Node> samples;
  std::uint64_t visits = 0;
  SearchRules rules;
  rules.most_visits = live.total.count / 8;
  rules.more_wanted = kSamples;
  rules.wants = [&, stride = rules.most_visits / 2 / kSamples + 1](Node node, ClassId /*id*/) -> std::size_t {
    if (++visits * 2 < rules.most_visits || visits % stride != 0 || samples.size() == kSamples) return 0;
    samples.push_back(node);
    return 1;
  };
  Skeleton tree = live.PathsTo({}, rules);
  const Node candidate = CandidateAmong(live, tree, samples);
  if (candidate == kNoNode) return std::nullopt;

  SuspectFacts suspect;
  NodeSet members = live.NewSet();
  members.Insert(candidate);
  SetContents(live, live.RetainedTogether(std::move(members)), suspect);
  if (suspect.retained.bytes * 2 <= live.total.bytes) return std::nullopt;
  suspect.type = live.labels.types[live.TypeLabel(candidate)];
  suspect.count = 1;
  suspect.samples = {candidate};
  HolderSearch holders(live, std::move(tree));
  FindHolders(suspect.samples, 1, {live, holders, {}}, suspect);
  return suspect;
}

}  // namespace heapcensus
