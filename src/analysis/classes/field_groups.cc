#include "analysis/classes/field_groups.h"

#include <algorithm>
#include <bitset>
#include <string_view>

#include "analysis/paths/skeleton_routes.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr ClassId kMostFields = 1 << 18;
constexpr std::size_t kFieldsListed = 100;
constexpr std::uint64_t kSmallestListedPart = 500;
// A breadth-first search meets some instance of a class early, so this leaves few fields without a path.
constexpr std::uint64_t kVisitsForRoutes = 1'000'000;

}  // namespace

FieldGroups::FieldGroups(LiveObjects& live)
    : Groups(static_cast<ClassId>(live.classes.size())), live_(live), instance_fields_(count) {
  std::map<std::string_view, ClassId> first;
  for (ClassId id = 0; id < count; ++id) {
    const std::string& name = live.classes[id].name;
    first_namesake_.push_back(first.emplace(name, id).first->second);
    if (live.marks.by_class[id].count == 0 || IsArrayName(name) || IsHiddenName(name)) continue;
    by_class[id].asks_edges = IsJdkName(name)
                                  ? name == "java.lang.Class" || live.IsThread(id) ||
                                        name == "java.lang.VirtualThread" ||
                                        name.ends_with("ThreadPoolExecutor") || name == "java.util.Timer"
                                  : live.RoleOf(id) == Role::kPlain;
  }
  count += kMostFields;
}

ClassId FieldGroups::OfEdge(Node from, ClassId id, Edge edge) {
  if (edge.kind != EdgeKind::kField)
    return edge.kind == EdgeKind::kStaticField || edge.kind == EdgeKind::kStack ? Number(from, id, edge)
                                                                                : kNone;
  for (const auto& [field, group] : instance_fields_[id]) {
    if (field == edge.field) return group;
  }
  return instance_fields_[id]
      .emplace_back(edge.field, live_.reader.IsClassObject(from) ? kNone : Number(from, id, edge))
      .second;
}

ClassId FieldGroups::Number(Node from, ClassId id, Edge edge) {
  if (edge.kind == EdgeKind::kStaticField) id = live_.Described(from);
  if (id == LiveObjects::kNoClass) return kNone;
  const auto [number, is_new] = numbers_.try_emplace(
      {edge.kind == EdgeKind::kStack ? 0 : first_namesake_[id], edge.kind, edge.field}, kNone);
  if (!is_new || fields_.size() == kMostFields) return number->second;
  const auto next = static_cast<ClassId>(by_class.size() + fields_.size());
  number->second = edge.kind == EdgeKind::kStack
                       ? methods_.emplace(live_.reader.FieldName(from, edge), next).first->second
                       : next;
  if (number->second == next) fields_.push_back({from, edge});
  return number->second;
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
  if (count == classes || fields_.size() == kMostFields) return;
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
    const auto& [example, edge] = fields_[largest_[place] - classes];
    FieldFacts& facts = found.fields.emplace_back();
    facts.link = live_.labels.links[live_.EdgeLabel(example, edge, kNoNode)];
    facts.retained_bytes = retained[largest_[place]];
    facts.owners = 1;
    if (edge.kind == EdgeKind::kField) {
      const ClassId id = live_.reader.ClassOf(example);
      facts.owner = {live_.classes[id].name};
      facts.owners = 0;
      for (ClassId other = first_namesake_[id]; other < classes; ++other)
        facts.owners += first_namesake_[other] == first_namesake_[id] ? live_.marks.by_class[other].count : 0;
    }
    for (std::size_t other = 0; other < largest_.size(); ++other) {
      if (always_with[place][other] && !always_with[other][place]) facts.within.push_back(other);
    }
  }
}

std::optional<FieldsFound> FieldGroups::Finish(Searches& searches) {
  if (found_) FindRoutes(searches);
  return std::move(found_);
}

void FieldGroups::FindRoutes(Searches& searches) {
  std::vector<Field> chosen;
  std::vector<Node> class_objects;
  std::vector<std::vector<std::size_t>> open(by_class.size());  // By class: the places that lack an instance.
  SearchRules rules;
  for (std::size_t place = 0; place < largest_.size(); ++place) {
    Field& field = chosen.emplace_back(fields_[largest_[place] - by_class.size()]);
    if (field.edge.kind == EdgeKind::kStaticField) class_objects.push_back(field.example);
    if (field.edge.kind != EdgeKind::kField) continue;
    std::vector<std::size_t>& places =
        open[first_namesake_[live_.reader.ClassOf(std::exchange(field.example, kNoNode))]];
    places.push_back(place);
    ++rules.more_wanted;
  }
  rules.most_visits = kVisitsForRoutes;
  rules.wants = [&](Node node, ClassId id) {
    return std::erase_if(open[first_namesake_[id]], [&](std::size_t place) {
      if (live_.reader.ReferenceIn(node, chosen[place].edge.field) != kNoNode) chosen[place].example = node;
      return chosen[place].example == node;
    });
  };
  const Skeleton tree = searches.PathsTo(class_objects, rules);
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    const auto [from, wanted] = chosen[place];
    if (wanted.kind == EdgeKind::kStack || tree.Find(from) == Skeleton::kNoJoint) continue;
    SkeletonRoutes routes(live_, tree);
    live_.reader.ForEachEdge(from, [&, from = from, wanted = wanted](Node to, Edge edge) {
      if (edge.kind == wanted.kind && edge.field == wanted.field) routes.AddThrough(from, edge, to);
    });
    found_->fields[place].route = routes.Finish(1).listed.at(0).route;
  }
}

}  // namespace heapcensus
