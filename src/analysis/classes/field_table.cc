#include "analysis/classes/field_table.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "analysis/paths/skeleton_routes.h"

namespace heapcensus {

FieldTable::FieldTable(LiveHeap& live) : live_(live), instance_fields_(live.classes.size()) {
  std::map<std::string_view, ClassId> first;
  for (ClassId id = 0; id < live.classes.size(); ++id)
    first_namesake_.push_back(first.emplace(live.classes[id].name, id).first->second);
}

FieldTable::Index FieldTable::Of(Node from, ClassId id, Edge edge) {
  if (edge.kind != EdgeKind::kField)
    return edge.kind == EdgeKind::kStaticField || edge.kind == EdgeKind::kStack ? Add(from, id, edge) : kNone;
  for (const auto& [key, field] : instance_fields_[id]) {
    if (key == edge.field) return field;
  }
  return instance_fields_[id].emplace_back(edge.field, Add(from, id, edge)).second;
}

FieldTable::Index FieldTable::Add(Node from, ClassId id, Edge edge) {
  if (edge.kind == EdgeKind::kStaticField) id = live_.Described(from);
  if (id == LiveHeap::kNoClass) return kNone;
  const auto [number, is_new] = numbers_.try_emplace(
      {edge.kind == EdgeKind::kStack ? 0 : first_namesake_[id], edge.kind, edge.field}, kNone);
  if (!is_new || size() == kMost) return number->second;
  number->second = edge.kind == EdgeKind::kStack
                       ? methods_.emplace(live_.FieldName(from, edge), size()).first->second
                       : size();
  if (number->second == size()) fields_.push_back({from, edge});
  return number->second;
}

FieldName FieldTable::NameOf(Index field) const {
  const auto& [example, edge] = fields_[field];
  return {edge.kind == EdgeKind::kField ? live_.ClassName(example) : "",
          live_.labels.links[live_.EdgeLabel(example, edge, kNoNode)]};
}

std::uint64_t FieldTable::OwnersOf(Index field) const {
  const auto& [example, edge] = fields_[field];
  if (edge.kind != EdgeKind::kField) return 1;
  const ClassId first = first_namesake_[live_.ClassOf(example)];
  std::uint64_t owners = 0;
  for (ClassId id = first; id < first_namesake_.size(); ++id)
    owners += first_namesake_[id] == first ? live_.marks.by_class[id].count : 0;
  return owners;
}

std::vector<std::optional<Route>> FieldTable::RoutesThrough(const std::vector<Index>& wanted,
                                                            std::uint64_t most_visits) const {
  std::vector<Field> chosen;
  std::vector<Node> class_objects;
  std::vector<std::vector<std::size_t>> open(
      first_namesake_.size());  // By class: the places that lack an instance.
  SearchRules rules;
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    Field& field = chosen.emplace_back(fields_[wanted[place]]);
    if (field.edge.kind == EdgeKind::kStaticField) class_objects.push_back(field.example);
    if (field.edge.kind != EdgeKind::kField) continue;
    open[first_namesake_[live_.ClassOf(std::exchange(field.example, kNoNode))]].push_back(place);
    ++rules.more_wanted;
  }
  rules.most_visits = most_visits;
  rules.wants = [&](Node node, ClassId id) {
    return std::erase_if(open[first_namesake_[id]], [&](std::size_t place) {
      const Node example = fields_[wanted[place]].example;
      // A namesake may have other fields.
      if (id == live_.ClassOf(example) && live_.ReferenceIn(node, chosen[place].edge.field) != kNoNode)
        chosen[place].example = node;
      return chosen[place].example == node;
    });
  };
  const Skeleton tree = live_.PathsTo(class_objects, rules);

  std::vector<std::optional<Route>> found(chosen.size());
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    const Field field = chosen[place];
    if (field.edge.kind == EdgeKind::kStack || tree.Find(field.example) == Skeleton::kNone) continue;
    SkeletonRoutes routes(live_, tree);
    live_.ForEachEdge(field.example, [&](Node to, Edge edge) {
      if (edge.kind == field.edge.kind && edge.field == field.edge.field)
        routes.AddThrough(field.example, edge, to);
    });
    found[place] = routes.Finish(1).listed.at(0).route;
  }
  return found;
}

}  // namespace heapcensus
