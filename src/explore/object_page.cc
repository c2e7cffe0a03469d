#include "explore/object_page.h"

#include <queue>
#include <set>

#include "analysis/objects/collections.h"
#include "analysis/objects/identity.h"
#include "base/java_names.h"
#include "graph/collection_table.h"
#include "report/phrases.h"
#include "wording/route_text.h"

namespace heapcensus::explore {
namespace {

using EachNode = std::function<void(const std::function<void(Node)>&)>;

// Counting the entries of a collection that keeps no count reads all of them.
constexpr std::uint64_t kLargestCountedInARow = 16 << 20;

/// Counts a row, and says whether it is on the page.
bool TakesNext(Listing& list, const Paging& paging) {
  return list.total++ >= list.first && list.rows.size() < paging.rows;
}

Listing Largest(HeapView& view, Listing list, const Paging& paging, const EachNode& each,
                const std::function<std::string(Node)>& name_of) {
  const ObjectTree& tree = view.dump.Tree();
  list.first = paging.First(list.key);
  // The worst is on top. Of equal ones, the lower node is the better.
  std::priority_queue<std::pair<std::uint64_t, Node>> best;
  Pacer pacer(view.live.supervisor);
  each([&](Node node) {
    pacer.Step();
    ++list.total;
    const std::pair rank{~tree.RetainedBy(node), node};
    if (best.size() == list.first + paging.rows) {
      if (best.top() < rank) return;
      best.pop();
    }
    best.push(rank);
  });
  for (; best.size() > list.first; best.pop())
    list.rows.push_back({name_of(best.top().second), ItemOf(view, best.top().second)});
  std::ranges::reverse(list.rows);
  return list;
}

Listing FieldsIn(HeapView& view, Node node) {
  const bool is_class = view.live.Described(node) != LiveHeap::kNoClass;
  Listing list{is_class ? "statics" : "fields", is_class ? "Static fields" : "Fields"};
  for (const Contents::Field& field : view.contents.FieldsOf(node)) {
    const bool refers = field.spec->type == ValueType::kReference;
    Item item =
        refers ? ItemOf(view, view.live.Follow(node, field.spec)) : Item{"", NameOfType(field.spec->type)};
    if (!refers || (field.is_secret && item.value != Cell{})) item.value = view.contents.Of(node, field);
    list.rows.push_back({field.spec->name, item});
  }
  list.total = list.rows.size();
  return list;
}

Listing ElementsIn(HeapView& view, Node node, const ArrayView& array, const Paging& paging) {
  Listing list{"entries", "Elements", array.length, paging.First("entries")};
  if (array.type != ValueType::kReference && !view.contents.shows_values()) return list;
  for (std::uint64_t i = list.first; i < std::min<std::uint64_t>(array.length, list.first + paging.rows);
       ++i) {
    const auto index = static_cast<std::uint32_t>(i);
    list.rows.push_back({fmt::format("[{}]", i),
                         array.type == ValueType::kReference
                             ? ItemOf(view, view.live.ElementOf(node, index))
                             : Item{"", NameOfType(array.type), {}, {}, view.contents.Element(node, index)}});
  }
  return list;
}

Listing EntriesIn(HeapView& view, Node node, std::optional<std::uint64_t> count, const Paging& paging) {
  Listing list{"entries", "Entries", 0, paging.First("entries")};
  ForEachEntry(view.live, node, [&](const Entry& entry) {
    if (TakesNext(list, paging)) {
      Listing::Row& row = list.rows.emplace_back(
          Listing::Row{fmt::format("[{}]", list.total - 1), ItemOf(view, entry.value)});
      if (entry.key != kNoNode) row.key = ItemOf(view, entry.key);
      if (entry.key != kNoNode && row.key->value == Cell{} && view.contents.shows_values())
        row.key->names = ValuesOf(FieldsOfKey(view.live, entry.key));
    }
    return !count || list.rows.size() < paging.rows;
  });
  if (list.rows.size() < paging.rows) view.WarnIfEntriesLack(node, list.total);
  list.total = std::max(list.total, count.value_or(0));
  return list;
}

/// A local variable is known by its method, so it stands under the outermost frame of that.
Listing FramesIn(HeapView& view, Node thread) {
  std::multimap<std::string, Node> locals;
  view.live.Stacks().ForEachFrom(
      thread, [&](Node to, Edge edge) { locals.emplace(view.live.FieldName(thread, edge), to); });
  Listing list{"frames", "Frames, and the objects that they hold"};
  const std::vector<StackFrame> frames = view.live.FramesOf(thread);
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    list.rows.push_back({"at " + FrameText(*frame), std::nullopt});
    if (std::ranges::count(frame + 1, frames.end(), frame->method, &StackFrame::method) > 0) continue;
    while (const auto local = locals.extract(frame->method))
      list.rows.push_back({"    local", ItemOf(view, local.mapped())});
  }
  for (const auto& [method, node] : locals) list.rows.push_back({"in another frame", ItemOf(view, node)});
  list.total = list.rows.size();
  return list;
}

Listing ReferrersOf(HeapView& view, Node node, const Paging& paging) {
  const ObjectTree& tree = view.dump.Tree();
  Listing list{"referrers", "Referrers", 0, paging.First("referrers")};
  std::set<RootKind> kinds;
  for (const Root& root : view.live.Roots()) {
    if (root.node == node && kinds.insert(root.kind).second && TakesNext(list, paging))
      list.rows.push_back(
          {"a root: " + RootText({heapcensus::TextOf(Origin{Origin::Kind::kRoot, root.kind}), "", 0}),
           std::nullopt});
  }
  tree.ForEachReferrer(node, [&](Node from) {
    if (TakesNext(list, paging))
      list.rows.push_back({view.ReferenceText(from, tree.EdgeBetween(from, node), node), ItemOf(view, from)});
  });
  return list;
}

}  // namespace

Item ItemOf(HeapView& view, Node node) {
  if (!view.live.IsLive(node)) return {};
  Item item{view.IdOf(node), view.TypeOf(node), view.dump.Tree().RetainedBy(node)};
  const bool keeps_no_count =
      HasTrait(view.live.LayoutOf(view.live.ClassOf(node)), CollectionSpec::Trait::kKeepsNoCount);
  if (!keeps_no_count || item.retained_bytes < kLargestCountedInARow) item.size = view.SizeOf(node);
  if (view.contents.HasValue(node)) {
    item.value = view.contents.Of(node);
  } else if (view.live.IsA(node, "java.lang.Thread")) {
    item.names = {{"name", view.live.ThreadName(node)}};
  } else if (view.contents.shows_values()) {
    item.names = ValuesOf(Identify(view.live, node));
  }
  return item;
}

ObjectPage PageOf(HeapView& view, Node node, const Paging& paging) {
  LiveHeap& live = view.live;
  const ClassId described = live.Described(node);
  ObjectPage page{ItemOf(view, node),
                  live.BytesOf(node),
                  live.classes[described != LiveHeap::kNoClass ? described : live.ClassOf(node)].loader,
                  {},
                  {},
                  {},
                  view.PathTo(node)};
  if (!page.object.size) page.object.size = view.SizeOf(node);
  if (const Node dominator = view.dump.Tree().DominatorOf(node); dominator != kNoNode)
    page.dominator = ItemOf(view, dominator);
  if (described != LiveHeap::kNoClass) page.instances = live.marks.by_class[described];

  if (const std::optional<ArrayView> array = live.Array(node)) {
    page.object.value = view.contents.TextOfArray(node);
    page.lists.push_back(ElementsIn(view, node, *array, paging));
  } else {
    if (live.RoleOf(live.ClassOf(node)) == Role::kCollection)
      page.lists.push_back(EntriesIn(view, node, page.object.size, paging));
    if (live.IsA(node, "java.lang.Thread")) page.lists.push_back(FramesIn(view, node));
    page.lists.push_back(FieldsIn(view, node));
  }
  if (described != LiveHeap::kNoClass && live.marks.by_class[described].count > 0)
    page.lists.push_back(InstancesOf(view, {described}, paging));
  page.lists.push_back(ReferrersOf(view, node, paging));
  page.lists.push_back(DominatedBy(view, node, paging));
  return page;
}

Listing DominatedBy(HeapView& view, Node node, const Paging& paging) {
  const ObjectTree& tree = view.dump.Tree();
  return Largest(
      view, {"retains", node == kNoNode ? "At the top" : "Retains"}, paging,
      [&](const auto& visit) { tree.ForEachDominated(node, visit); },
      [&](Node below) {
        const bool is_direct = node != kNoNode && !view.live.marks.shared.Contains(below);
        return is_direct ? view.ReferenceText(node, tree.EdgeBetween(node, below), below) : "";
      });
}

Listing InstancesOf(HeapView& view, const std::vector<ClassId>& classes, const Paging& paging) {
  std::vector<bool> wanted(view.live.classes.size());
  for (const ClassId id : classes) wanted[id] = true;
  return Largest(
      view, {"instances", "Instances"}, paging,
      [&](const auto& visit) { view.live.InstancesOf(wanted).ForEach(visit); },
      [](Node /*node*/) { return ""; });
}

Listing ThreadsOf(HeapView& view, const Paging& paging) {
  return Largest(
      view, {"threads", "Threads"}, paging,
      [&](const auto& visit) { std::ranges::for_each(view.Threads(), visit); },
      [](Node /*node*/) { return ""; });
}

}  // namespace heapcensus::explore
