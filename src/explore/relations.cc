#include "explore/relations.h"

#include <map>
#include <set>

#include "analysis/objects/collections.h"
#include "base/text.h"
#include "wording/route_text.h"

namespace heapcensus::explore {
namespace {

using Column = Relation::Column;
using Key = Relation::Key;
using AddRow = std::function<void(Row)>;

/// For a table whose rows `list` gives.
std::function<Rows(std::optional<Node>)> Listed(HeapView& view,
                                                std::function<void(Node, const AddRow&)> list) {
  return [&view, list = std::move(list)](std::optional<Node> key) {
    Rows rows;
    Pacer pacer(view.live.supervisor);
    if (key != kNoNode) list(key.value_or(kNoNode), [&](Row row) { pacer.Step(), rows.list.push_back(row); });
    return rows;
  };
}

std::vector<Column> ObjectColumns(HeapView& view, std::vector<Column> own = {}) {
  own.insert(own.begin(), {IdColumn(view), ClassColumn(view)});
  own.insert(own.end(), {BytesColumn(view), RetainedColumn(view)});
  return own;
}

Relation Objects(HeapView& view) {
  return {ObjectColumns(view), Key::kId, [&view](std::optional<Node> key) {
            Rows rows{.objects = key ? nullptr : &view.live.marks.live};
            if (key.value_or(kNoNode) != kNoNode) rows.list.push_back({*key});
            return rows;
          }};
}

Relation Classes(HeapView& view) {
  const LiveHeap& live = view.live;
  return {{IdColumn(view),
           {"name", [&](const Row& row) { return live.classes[row.number].name; }},
           {"loader", [&](const Row& row) { return live.classes[row.number].loader; }},
           {"superclass",
            [&](const Row& row) {
              const std::vector<std::string>& lineage = live.LayoutOf(row.number).lineage;
              return lineage.size() > 1 ? lineage[1] : Cell{};
            }},
           {"instances", [&](const Row& row) { return CountCell(live.marks.by_class[row.number].count); }},
           {"bytes", [&](const Row& row) { return CountCell(live.marks.by_class[row.number].bytes); }}},
          Key::kNone,
          Listed(view, [&](Node /*key*/, const AddRow& add) {
            for (ClassId id = 0; id < live.classes.size(); ++id) {
              const bool is_live = live.IsLive(live.ClassObject(id));
              if (is_live || live.marks.by_class[id].count > 0)
                add({is_live ? live.ClassObject(id) : kNoNode, kNoNode, id});
            }
          })};
}

Relation Fields(HeapView& view) {
  const LiveHeap& live = view.live;
  const auto spec = [&live](const Row& row) -> const FieldSpec& {
    const ClassLayout& layout = live.LayoutOf(row.number);
    return (row.edge.kind == EdgeKind::kField ? layout.fields : layout.statics)[row.edge.field];
  };
  return {
      {{"class", [&](const Row& row) { return live.classes[row.number].name; }},
       {"name", [spec](const Row& row) { return spec(row).name; }},
       {"type", [spec](const Row& row) { return NameOfType(spec(row).type); }},
       {"is_static", [](const Row& row) { return CountCell(row.edge.kind == EdgeKind::kField ? 0 : 1); }}},
      Key::kNone,
      Listed(view, [&](Node /*key*/, const AddRow& add) {
        for (ClassId id = 0; id < live.classes.size(); ++id) {
          for (std::uint32_t i = 0; i < live.LayoutOf(id).fields.size(); ++i)
            add({kNoNode, kNoNode, id, {EdgeKind::kField, i}});
          for (std::uint32_t i = 0; i < live.LayoutOf(id).statics.size(); ++i)
            add({kNoNode, kNoNode, id, {EdgeKind::kStaticField, i}});
        }
      })};
}

Relation Threads(HeapView& view) {
  return {ObjectColumns(view, {{"name", [&](const Row& row) { return view.live.ThreadName(row.node); }}}),
          Key::kNone, Listed(view, [&](Node /*key*/, const AddRow& add) {
            for (const Node thread : view.Threads()) add({thread});
          })};
}

Relation Roots(HeapView& view) {
  const Column kind{
      "kind", [](const Row& row) {
        return heapcensus::TextOf(Origin{row.other == kNoNode ? Origin::Kind::kRoot : Origin::Kind::kStack,
                                         static_cast<RootKind>(row.number)});
      }};
  return {ObjectColumns(view, {kind, {"thread", [&](const Row& row) { return IdCell(view, row.other); }}}),
          Key::kNone, Listed(view, [&](Node /*key*/, const AddRow& add) {
            std::set<std::pair<Node, RootKind>> listed;
            for (const Root& root : view.live.Roots()) {
              if (listed.emplace(root.node, root.kind).second)
                add({root.node, kNoNode, static_cast<std::uint32_t>(root.kind)});
            }
            for (const SideEdges::Entry& local : view.live.Stacks()) {
              if (view.live.IsLive(local.from)) add({local.to, local.from});
            }
          })};
}

/// A row has the value as its `node`, and the key as its `other`. In an array of primitives, `node` is the
/// array.
Relation Entries(HeapView& view) {
  const auto is_primitive = [](const Row& row) { return row.edge.kind == EdgeKind::kElement; };
  return {
      {{"position", [](const Row& row) { return CountCell(row.number); }},
       {"key", [&](const Row& row) { return view.contents.Of(row.other); }},
       {"value",
        [&view, is_primitive](const Row& row) {
          return is_primitive(row) ? view.contents.Element(row.node, row.number) : view.contents.Of(row.node);
        }},
       {"key_id", [&](const Row& row) { return IdCell(view, row.other); }},
       {"value_id", [&view, is_primitive](
                        const Row& row) { return IdCell(view, is_primitive(row) ? kNoNode : row.node); }}},
      Key::kArgument,
      Listed(view, [&](Node node, const AddRow& add) {
        std::uint32_t position = 0;
        if (const std::optional<ArrayView> array = view.live.Array(node)) {
          for (; position < array->length; ++position)
            add(array->type == ValueType::kReference
                    ? Row{view.live.ElementOf(node, position), kNoNode, position}
                    : Row{node, kNoNode, position, {EdgeKind::kElement}});
        } else if (view.live.RoleOf(view.live.ClassOf(node)) == Role::kCollection) {
          ForEachEntry(view.live, node, [&](const Entry& entry) {
            return add({entry.value, entry.key, position++}), true;
          });
          view.WarnIfEntriesLack(node, position);
        }
      })};
}

Relation Referrers(HeapView& view) {
  const Column field{"field", [&](const Row& row) {
                       return heapcensus::TextOf(view.live.labels.links[view.live.EdgeLabel(
                           row.node, view.dump.Tree().EdgeBetween(row.node, row.other), row.other)]);
                     }};
  return {ObjectColumns(view, {field}), Key::kArgument, Listed(view, [&](Node node, const AddRow& add) {
            view.dump.Tree().ForEachReferrer(node, [&](Node from) { add({from, node}); });
          })};
}

Relation Referents(HeapView& view) {
  const Column field{
      "field", [&](const Row& row) {
        return heapcensus::TextOf(view.live.labels.links[view.live.EdgeLabel(row.other, row.edge, row.node)]);
      }};
  return {ObjectColumns(view, {field}), Key::kArgument, Listed(view, [&](Node node, const AddRow& add) {
            view.live.ForEachEdge(node, [&](Node to, Edge edge) { add({to, node, 0, edge}); });
          })};
}

Relation Dominated(HeapView& view) {
  return {ObjectColumns(view), Key::kOptionalArgument, Listed(view, [&](Node node, const AddRow& add) {
            view.dump.Tree().ForEachDominated(node, [&](Node below) { add({below}); });
          })};
}

Relation Frames(HeapView& view) {
  auto frames = std::make_shared<std::map<Node, std::vector<StackFrame>>>();
  const auto of = [frames](const Row& row) -> const StackFrame& { return frames->at(row.node)[row.number]; };
  return {{{"depth", [](const Row& row) { return CountCell(row.number); }},
           {"method", [of](const Row& row) { return of(row).method; }},
           {"file", [of](const Row& row) { return of(row).file; }},
           {"line", [of](const Row& row) { return of(row).line ? CountCell(*of(row).line) : Cell{}; }}},
          Key::kArgument,
          Listed(view, [&view, frames](Node thread, const AddRow& add) {
            const std::size_t count = ((*frames)[thread] = view.live.FramesOf(thread)).size();
            for (std::uint32_t depth = 0; depth < count; ++depth) add({thread, kNoNode, depth});
          })};
}

}  // namespace

Column IdColumn(HeapView& view) {
  return {"_id", [&](const Row& row) { return IdCell(view, row.node); }};
}
Column ClassColumn(HeapView& view) {
  return {"_class", [&](const Row& row) { return view.live.ClassName(row.node); }};
}
Column BytesColumn(HeapView& view) {
  return {"_bytes", [&](const Row& row) { return CountCell(view.live.BytesOf(row.node)); }};
}
Column RetainedColumn(HeapView& view) {
  return {"_retained_bytes",
          [&](const Row& row) { return CountCell(view.dump.Tree().RetainedBy(row.node)); }};
}

Relation RelationNamed(HeapView& view, std::string_view name) {
  constexpr std::array<Relation (*)(HeapView&), kRelationNames.size()> kMakers{
      Objects, Classes, Fields, Threads, Roots, Entries, Referrers, Referents, Dominated, Frames};
  const auto* known = std::ranges::find(kRelationNames, Lowercase(name));
  return known == kRelationNames.end()
             ? RelationOfClass(view, name)
             : kMakers.at(static_cast<std::size_t>(known - kRelationNames.begin()))(view);
}

std::string_view SqlSummary() {
  return "SQLite's SQL. Each class is a table, as in FROM \"com.acme.Order\"; \"com.acme.Order+\" includes "
         "its subclasses. "
         "Its columns are its fields, _id, _bytes and _retained_bytes. Strings, boxes and enums read as "
         "their values, and other references as identifiers such as '0x7ff3a0'. "
         "Tables: objects(_id, _class), classes(name, instances, bytes), fields(class, name, type), "
         "threads(_id, name), roots(_id, kind). "
         "Tables of one object: entries(id) with key, value, key_id and value_id; referrers(id); "
         "referents(id); dominated(id); frames(id). "
         "Functions: field(id, 'a.b'), ref(id, 'a.b'), static('Class.FIELD'), class_of(id), value_of(id), "
         "size_of(id), bytes_of(id), retained_bytes_of(id), dominator_of(id), path_of(id).";
}

}  // namespace heapcensus::explore
