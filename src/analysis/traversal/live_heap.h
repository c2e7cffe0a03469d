#pragma once

#include <unordered_map>

#include "analysis/labels.h"
#include "analysis/traversal/marks.h"
#include "base/java_names.h"

namespace heapcensus {

/// A marked heap, with the labels of its objects and references. For one thread.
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
        facts_(classes.size()) {
    for (ClassId id = 0; id < classes.size(); ++id) {
      facts_[id].object = heap.ClassObject(id);
      facts_[id].name = labels.Of(classes[id].name);

      if (facts_[id].object != kNoNode) class_of_object_[facts_[id].object] = id;
      if (IsLive(classes[id].loader_object))
        facts_[heap.Read(classes[id].loader_object).class_id].is_loader = true;
      total.count += marks.by_class[id].count;
      total.bytes += marks.by_class[id].bytes;
    }
    for (const Root& root : heap.Roots()) {
      if (root.kind == RootKind::kThread) facts_[heap.Read(root.node).class_id].is_thread = true;
    }
  }

  bool IsLive(Node node) const { return node != kNoNode && marks.live.Contains(node); }
  Node ClassObject(ClassId id) const { return facts_[id].object; }
  bool IsLoader(const Object& object) const { return facts_[object.class_id].is_loader; }

  bool IsThread(const Object& object) const { return facts_[object.class_id].is_thread; }

  /// The class that a Class object stands for, else kNoClass.
  ClassId Described(Node node, const Object& object) const {
    if (!heap.IsClassObject(object)) return kNoClass;
    const auto found = class_of_object_.find(node);
    return found == class_of_object_.end() ? kNoClass : found->second;
  }

  Label ClassLabel(const Object& object) const { return facts_[object.class_id].name; }

  /// The object's class, or `class Shop` for a Class object.
  Label TypeLabel(Node node, const Object& object) {
    const ClassId described = Described(node, object);
    return described == kNoClass ? ClassLabel(object) : labels.Of("class " + classes[described].name);
  }

  Label EdgeLabel(Node from, Edge edge, Node to) {
    switch (edge.kind) {
      case EdgeKind::kElement:
        return element_;
      case EdgeKind::kStaticField:
        return labels.Of("static " + heap.FieldName(from, edge));
      case EdgeKind::kStack: {
        const std::string method = heap.FieldName(from, edge);
        return labels.Of(method.empty() ? "(stack)" : "(local of " + method + ')');
      }
      case EdgeKind::kInternal:
        return InternalLabel(from, to);
      default:
        return FieldLabel(from, edge);
    }
  }

  const Heap& heap;
  const Marks& marks;
  const std::vector<ClassInfo>& classes;
  Supervisor& supervisor;
  Labels labels;
  Tally total;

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
    return fields.emplace_back(edge.field, labels.Of(heap.FieldName(from, edge))).second;
  }

  Label InternalLabel(Node from, Node to) {
    const Object source = heap.Read(from);
    if (ClassObject(source.class_id) == to) return labels.Of("(its class)");
    const ClassId described = Described(from, source);
    if (described != kNoClass && classes[described].loader_object == to) return labels.Of("(its loader)");
    return labels.Of(IsLoader(source) && heap.IsClassObject(heap.Read(to)) ? "(loaded class)"
                                                                           : "(kept by the JVM)");
  }

  std::vector<ClassFacts> facts_;
  std::unordered_map<Node, ClassId> class_of_object_;
  Label element_ = labels.Of("[]");
};

}  // namespace heapcensus
