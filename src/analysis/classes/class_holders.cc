#include "analysis/classes/class_holders.h"

#include "analysis/traversal/work_list.h"
#include "base/java_names.h"

namespace heapcensus {

std::vector<std::map<FieldTable::Index, std::uint64_t>> CountHolders(LiveHeap& live, FieldTable& fields) {
  std::vector<std::map<FieldTable::Index, std::uint64_t>> counts(live.classes.size());
  std::vector<bool> is_container(live.classes.size());
  for (ClassId id = 0; id < counts.size(); ++id) {
    const std::string& name = live.classes[id].name;
    is_container[id] =
        live.marks.by_class[id].count > 0 && (IsArrayName(name) || live.RoleOf(id) != Role::kPlain ||
                                              name.starts_with("java.util.concurrent.atomic."));
  }
  NodeSet met = live.NewSet();
  WorkList waiting(live.NodeLimit());
  Pacer pacer(live.supervisor);
  FieldTable::Index field = 0;
  const std::function<void(Node, Edge)> meet = [&](Node to, Edge edge) {
    pacer.Step();
    if (edge.kind == EdgeKind::kInternal || !live.marks.InGraph(to, edge) || !met.Insert(to)) return;
    ++counts[live.ClassOf(to)][field];
    if (is_container[live.ClassOf(to)]) waiting.Push(to);
  };
  // The fields that lead to a collection come first, since a reference from another element, or back from a
  // part, is seldom why an object stays.
  for (const bool of_collections : {true, false}) {
    live.marks.live.ForEach([&](Node node) {
      const ClassId id = live.ClassOf(node);
      if (is_container[id]) return;
      live.ForEachEdge(node, [&](Node to, Edge edge) {
        if (!live.IsLive(to) || met.Contains(to) || is_container[live.ClassOf(to)] != of_collections) return;
        bool refers_back = false;
        if (live.marks.shared.Contains(to) && !live.marks.shared.Contains(node) && !of_collections &&
            !live.IsClassObject(to))
          live.ForEachEdge(to, [&](Node back, Edge /*edge*/) { refers_back = refers_back || back == node; });
        field = refers_back || edge.kind == EdgeKind::kStack ? FieldTable::kNone : fields.Of(node, id, edge);
        if (field == FieldTable::kNone) return;
        meet(to, edge);
        for (Node inner = 0; waiting.PopNewest(inner);) live.ForEachEdge(inner, meet);
      });
    });
  }
  return counts;
}

}  // namespace heapcensus
