#pragma once

#include <cstdint>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/labels.h"
#include "analysis/traversal/marks.h"
#include "base/java_names.h"

namespace heapcensus {

/// A marked heap, with the labels of its objects and references. One thread at a time may ask for labels.
template <HeapGraph Heap>
class LiveHeap {
 public:
  using Object = typename Heap::Object;
  static constexpr ClassId kNoClass = std::numeric_limits<ClassId>::max();

  LiveHeap(const Heap& marked, const Marks& its_marks, const std::vector<ClassInfo>& its_classes,
           Supervisor& its_supervisor)
      : heap(marked),
        marks(its_marks),
        classes(its_classes),
        supervisor(its_supervisor),
        total(marks.total),
        facts_(classes.size()) {
    for (ClassId id = 0; id < classes.size(); ++id) {
      facts_[id].object = heap.ClassObject(id);
      if (facts_[id].object != kNoNode) class_of_object_[facts_[id].object] = id;
      if (IsLive(classes[id].loader_object))
        facts_[heap.Read(classes[id].loader_object).class_id].is_loader = true;
    }
    for (const Root& root : heap.Roots()) {
      if (root.kind == RootKind::kThread) facts_[heap.Read(root.node).class_id].is_thread = true;
    }
  }

  bool IsLive(Node node) const { return node != kNoNode && marks.live.Contains(node); }
  Node ClassObject(ClassId id) const { return facts_[id].object; }
  bool IsLoader(ClassId id) const { return facts_[id].is_loader; }
  bool IsThread(ClassId id) const { return facts_[id].is_thread; }
  NodeSet NewSet() const { return NodeSet(heap.NodeLimit(), heap.SpareNodeBits()); }

  /// Whether its Class object is live and is never unloaded. Paths start at such a class's static fields.
  bool Stays(ClassId id) const {
    return classes[id].of_jdk_loader && !IsHiddenName(classes[id].name) && IsLive(ClassObject(id)) &&
           !marks.only_soft.Contains(ClassObject(id));
  }

  /// The class that a Class object stands for, else kNoClass.
  ClassId Described(Node node, const Object& object) const {
    if (!heap.IsClassObject(object)) return kNoClass;
    const auto found = class_of_object_.find(node);
    return found == class_of_object_.end() ? kNoClass : found->second;
  }

  Label ClassLabel(ClassId id) {
    if (facts_[id].name == 0) [[unlikely]]
      facts_[id].name = labels.types.Of({classes[id].name});
    return facts_[id].name;
  }

  /// As ClassLabel, but a Class object has the label of the class that it stands for.
  Label TypeLabel(Node node, const Object& object) {
    const ClassId described = Described(node, object);
    return described == kNoClass ? ClassLabel(object.class_id)
                                 : labels.types.Of({classes[described].name, true});
  }

  Label TypeLabel(Node node) { return TypeLabel(node, heap.Read(node)); }

  [[gnu::noinline]] Label EdgeLabel(Node from, Edge edge, Node to) {
    switch (edge.kind) {
      case EdgeKind::kElement:
        return element_;
      case EdgeKind::kStaticField:
        return labels.links.Of({LinkKind::kStaticField, heap.FieldName(from, edge)});
      case EdgeKind::kStack:
        return labels.links.Of({LinkKind::kLocal, heap.FieldName(from, edge)});
      case EdgeKind::kInternal:
        return labels.links.Of({InternalKind(from, to)});
      default:
        return FieldLabel(from, edge);
    }
  }

  const Heap& heap;
  const Marks& marks;
  const std::vector<ClassInfo>& classes;
  Supervisor& supervisor;
  Labels labels;
  const Tally total;

 private:
  struct ClassFacts {
    Node object = kNoNode;
    Label name = 0;
    bool is_loader = false;
    bool is_thread = false;
    std::vector<std::pair<std::uint32_t, Label>> fields;
  };

  Label FieldLabel(Node from, Edge edge) {
    auto& fields = facts_[heap.Read(from).class_id].fields;
    for (const auto& [field, label] : fields) {
      if (field == edge.field) return label;
    }
    return fields.emplace_back(edge.field, labels.links.Of({LinkKind::kField, heap.FieldName(from, edge)}))
        .second;
  }

  LinkKind InternalKind(Node from, Node to) const {
    const Object source = heap.Read(from);
    if (ClassObject(source.class_id) == to) return LinkKind::kItsClass;
    const ClassId described = Described(from, source);
    if (described != kNoClass && classes[described].loader_object == to) return LinkKind::kItsLoader;
    return IsLoader(source.class_id) && heap.IsClassObject(heap.Read(to)) ? LinkKind::kLoadedClass
                                                                          : LinkKind::kKeptByJvm;
  }

  std::vector<ClassFacts> facts_;
  std::unordered_map<Node, ClassId> class_of_object_;
  Label element_ = labels.links.Of({LinkKind::kElement});
};

}  // namespace heapcensus
