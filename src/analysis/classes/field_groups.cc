#include "analysis/classes/field_groups.h"

#include <algorithm>
#include <bitset>
#include <string_view>

#include "analysis/paths/skeleton_routes.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr std::size_t kFieldsListed = 100;
constexpr std::uint64_t kSmallestListedPart = 500;
// A breadth-first search meets some instance of a class early, so this leaves few fields without a path.
constexpr std::uint64_t kVisitsForRoutes = 1'000'000;

}  // namespace

FieldGroups::FieldGroups(LiveHeap& live)
    : Groups(static_cast<ClassId>(live.classes.size())), live_(live), fields_(live) {
  for (ClassId id = 0; id < count; ++id) {
    const std::string& name = live.classes[id].name;
    if (name == "java.lang.Class") class_class_ = id;
    if (live.marks.by_class[id].count == 0 || IsArrayName(name) || IsHiddenName(name)) continue;
    by_class[id].asks_edges = IsJdkName(name)
                                  ? name == "java.lang.Class" || live.IsThread(id) ||
                                        name == "java.lang.VirtualThread" ||
                                        name.ends_with("ThreadPoolExecutor") || name == "java.util.Timer"
                                  : live.RoleOf(id) == Role::kPlain;
  }
  count += FieldTable::kMost;
}

ClassId FieldGroups::OfEdge(Node from, ClassId id, Edge edge) {
  const bool is_of_class = edge.kind == EdgeKind::kField && id == class_class_;
  const FieldTable::Index field = is_of_class ? FieldTable::kNone : fields_.Of(from, id, edge);
  return field == FieldTable::kNone ? kNone : static_cast<ClassId>(by_class.size()) + field;
}

void FieldGroups::Sample(Node node, std::span<const ClassId> set) {
  for (const ClassId group : set) {
    if (group >= by_class.size()) samples_[group - static_cast<ClassId>(by_class.size())].push_back(node);
  }
}

bool FieldGroups::Simplify() {
  if (count == by_class.size()) return false;
  for (OfClass& each : by_class) each.asks_edges = false;
  count = static_cast<ClassId>(by_class.size());
  return true;
}

void FieldGroups::Review(const std::vector<std::span<const ClassId>>& sets,
                         const std::vector<std::uint64_t>& retained) {
  const auto classes = static_cast<ClassId>(by_class.size());
  if (count == classes || fields_.size() == FieldTable::kMost) return;
  FieldsFound& found = found_.emplace(FieldsFound{{}, live_.total.bytes / kSmallestListedPart});
  for (ClassId group = classes; group < classes + fields_.size(); ++group) {
    if (retained[group] > found.floor_bytes) largest_.push_back(group);
  }
  std::ranges::stable_sort(largest_, std::greater(), [&](ClassId group) { return retained[group]; });
  if (largest_.size() > kFieldsListed) found.floor_bytes = retained[largest_[kFieldsListed]];
  largest_.resize(std::min(largest_.size(), kFieldsListed));

  using Places = std::bitset<kFieldsListed>;
  std::vector<Places> always_with(largest_.size(), Places().set());
  std::vector<std::uint8_t> place_of(count, kFieldsListed);
  for (std::size_t place = 0; place < largest_.size(); ++place)
    place_of[largest_[place]] = static_cast<std::uint8_t>(place);
  for (const std::span<const ClassId> members : sets) {
    Places present;
    for (const ClassId group : members) {
      if (place_of[group] != kFieldsListed) present.set(place_of[group]);
    }
    for (const ClassId group : members) {
      if (place_of[group] != kFieldsListed) always_with[place_of[group]] &= present;
    }
  }

  for (std::size_t place = 0; place < largest_.size(); ++place) {
    const FieldTable::Index field = largest_[place] - classes;
    FieldFacts& facts = found.fields.emplace_back(
        FieldFacts{fields_.NameOf(field), fields_.OwnersOf(field), retained[largest_[place]], {}, {}});
    for (std::size_t other = 0; other < largest_.size(); ++other) {
      if (always_with[place][other] && !always_with[other][place]) facts.within.push_back(other);
    }
  }
}

std::optional<FieldsFound> FieldGroups::Finish() {
  if (!found_) return std::nullopt;
  for (ClassId& group : largest_) group -= static_cast<ClassId>(by_class.size());
  // A field that only one object has is right on any path. Of the others, any one object may hold next to
  // nothing.
  constexpr std::size_t kSamplesTried = 5;
  std::vector<FieldTable::Index> single;
  std::vector<Node> targets;
  for (const FieldTable::Index field : largest_) {
    std::vector<Node>& samples = samples_[field];
    for (std::size_t i = 0; i < kSamplesTried && samples.size() > kSamplesTried; ++i)
      samples[i] = samples[(2 * i + 1) * samples.size() / kSamplesTried / 2];
    samples.resize(std::min(samples.size(), kSamplesTried));
    fields_.OwnersOf(field) == 1 ? single.push_back(field)
                                 : void(targets.insert(targets.end(), samples.begin(), samples.end()));
  }
  const std::vector<std::optional<Route>> routes = fields_.RoutesThrough(single, kVisitsForRoutes);
  SearchRules rules;
  rules.most_visits = kVisitsForRoutes;

  const Skeleton tree = live_.PathsTo(targets, rules);
  auto route = routes.begin();
  for (std::size_t place = 0; place < largest_.size(); ++place) {
    FieldFacts& facts = found_->fields[place];
    std::vector<Node> reached = samples_[largest_[place]];
    std::erase_if(reached, [&](Node node) { return tree.Find(node) == Skeleton::kNone; });
    if (facts.owners == 1) facts.route = *route++;
    if (facts.owners == 1 || reached.empty()) continue;
    Route& way = facts.route.emplace(UsualRoute(live_, tree, reached));
    const auto own = std::ranges::adjacent_find(way.hops, [&](const Hop& from, const Hop& to) {
      return from.type.name == facts.name.owner && to.link == facts.name.link;
    });
    if (own != way.hops.end()) way.hops.erase(own + 2, way.hops.end());
  }
  return std::move(found_);
}

}  // namespace heapcensus
