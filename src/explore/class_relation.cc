#include <set>

#include "base/java_names.h"
#include "base/text.h"
#include "explore/relations.h"
#include "graph/class_list.h"

namespace heapcensus::explore {
namespace {

// SQLite allows 2,000.
constexpr std::size_t kMostFieldColumns = 1990;

/// The classes of one table, and their instances once a query has needed them.
struct Members {
  std::vector<ClassId> ids;
  std::vector<bool> has;
  std::optional<NodeSet> instances;
};

/// A class in another loader, and a subclass, have the field in another place.
Relation::Column FieldColumn(HeapView& view, const Members& members, const std::string& declarer,
                             const std::string& field) {
  if (declarer == "java.lang.String" && field == "value")
    return {field, [&](const Row& row) { return view.contents.Of(row.node); }};
  std::vector<std::pair<ClassId, Contents::Field>> places;
  for (const ClassId id : members.ids) {
    const ClassLayout& layout = view.live.LayoutOf(id);
    const auto spec = std::ranges::find_if(layout.fields, [&](const FieldSpec& each) {
      return each.name == field && layout.lineage[each.declarer] == declarer;
    });
    places.emplace_back(
        id, spec == layout.fields.end() ? Contents::Field{} : view.contents.FieldOf(layout, *spec));
  }
  std::function<std::uint64_t(const Row&)> source;
  if (const FieldSpec* only = places[0].second.spec;
      places.size() == 1 && only->type == ValueType::kReference)
    source = [&view, only](const Row& row) { return view.live.ReferenceIn(row.node, only->key); };
  return {field,
          [&view, places = std::move(places)](const Row& row) {
            const auto place = places.size() == 1
                                   ? places.begin()
                                   : std::ranges::lower_bound(places, view.live.ClassOf(row.node), {},
                                                              &std::pair<ClassId, Contents::Field>::first);
            return view.contents.Of(row.node, place->second);
          },
          source};
}

}  // namespace

Relation RelationOfClass(HeapView& view, std::string_view name) {
  const LiveHeap& live = view.live;
  const bool with_subclasses = name.ends_with('+');
  const std::vector<ClassId> named =
      view.ClassesNamed(name.substr(0, name.size() - (with_subclasses ? 1 : 0)));
  const auto members = std::make_shared<Members>(Members{{}, std::vector<bool>(live.classes.size()), {}});
  for (const ClassId id : named) members->has[id] = true;
  if (with_subclasses)
    AddSubtypes(
        live.classes, [&](ClassId id) { return std::ranges::count(named, id) > 0; }, members->has);
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    if (members->has[id]) members->ids.push_back(id);
  }

  Relation relation{{IdColumn(view)}, Relation::Key::kId, [&live, members](std::optional<Node> key) {
                      Rows rows;
                      if (!key && !members->instances) members->instances = live.InstancesOf(members->has);
                      if (!key) rows.objects = &*members->instances;
                      if (key.value_or(kNoNode) != kNoNode && members->has[live.ClassOf(*key)])
                        rows.list.push_back({*key});
                      return rows;
                    }};
  if (with_subclasses) relation.columns.push_back(ClassColumn(view));
  if (IsArrayName(live.classes[named[0]].name))
    relation.columns.push_back({"_length", [&](const Row& row) {
                                  return CountCell(live.Array(row.node).value_or(ArrayView{}).length);
                                }});
  // SQL ignores case. A field whose name is taken gets its class's in front.
  std::set<std::string> taken{"_id", "_class", "_length", "_bytes", "_retained_bytes"};
  std::set<std::pair<std::string, std::string>> listed;
  for (const ClassId id : named) {
    const ClassLayout& layout = live.LayoutOf(id);
    for (const FieldSpec& field : layout.fields) {
      const std::string& declarer = layout.lineage[field.declarer];
      if (listed.size() == kMostFieldColumns || !listed.emplace(declarer, field.name).second) continue;
      std::string& title =
          relation.columns.emplace_back(FieldColumn(view, *members, declarer, field.name)).name;
      while (!taken.insert(Lowercase(title)).second) title.insert(0, ShortName(declarer) + '.');
    }
  }
  relation.columns.insert(relation.columns.end(), {BytesColumn(view), RetainedColumn(view)});
  return relation;
}

}  // namespace heapcensus::explore
