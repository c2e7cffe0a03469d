#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/mapped_memory.h"
#include "graph/heap_graph.h"
#include "graph/side_edges.h"

namespace heapcensus {

/// A heap graph copied into tables: 24 bytes an object and 8 an edge. Add the objects and edges, then
/// name the classes, then Seal it.
class StoredGraph {
 public:
  static constexpr Node kMaxObjects = 0xffff'fffe;
  static constexpr std::uint32_t kNoField = (1U << 29) - 1;

  struct Class {
    ClassInfo info;
    Node object = kNoNode;
    bool is_class_class = false;
    // Fields that are recorded like any other, but do not hold strongly.
    std::uint32_t soft_field = kNoField;
    std::uint32_t weak_field = kNoField;
    std::uint32_t ignored_field = kNoField;
  };

  struct Object {
    Node node;
    ClassId class_id;
    std::uint64_t bytes;
  };

  /// Given the class that an instance field's holder belongs to, or the class that owns a static field.
  using FieldNamer = std::function<std::string(ClassId, std::uint32_t field)>;

  Node AddObject(ClassId class_id, std::uint64_t bytes);
  void SetObject(Node node, ClassId class_id, std::uint64_t bytes);
  /// Cheapest when one object's edges come in a row.
  void AddEdge(Node from, Node to, Edge edge);
  void AddRoot(Root root) { roots_.push_back(root); }
  /// Makes every object's class `new_id(old id)`.
  void RenumberClasses(const std::function<ClassId(ClassId)>& new_id);

  ClassId AddClass(Class added);
  void NameThread(Node node, std::string name) { thread_names_[node] = std::move(name); }
  void Seal(FieldNamer field_namer);
  /// Gives the method for the `field` of a stack's edge.
  void NameFrames(std::function<std::string(std::uint32_t)> namer) { frame_namer_ = std::move(namer); }

  /// Without this, a class has neither superclasses nor fields that can be asked for by name.
  void DescribeLayouts(std::function<ClassLayout(ClassId)> describer) { describer_ = std::move(describer); }

  // The HeapGraph concept.
  Node NodeLimit() const { return objects_.size(); }
  static unsigned SpareNodeBits() { return 0; }
  std::span<const Root> Roots() const { return {roots_.begin(), roots_.size()}; }
  const SideEdges& Stacks() const { return stacks_; }
  void Prefetch(Node node) const { __builtin_prefetch(&objects_[node]); }
  Object Read(Node node) const { return {node, objects_[node].class_id, objects_[node].bytes}; }
  bool IsClassObject(const Object& object) const { return classes_[object.class_id].is_class_class; }
  ClassId ClassCount() const { return static_cast<ClassId>(classes_.size()); }
  Node ClassObject(ClassId id) const { return classes_[id].object; }
  ClassInfo Describe(ClassId id) const { return classes_[id].info; }
  std::string FieldName(Node node, Edge edge) const;
  std::string ThreadName(Node node) const;
  ClassLayout LayoutOf(ClassId id) const {
    return describer_ ? describer_(id) : ClassLayout{{classes_[id].info.name}, {}};
  }
  Node ReferenceIn(Node node, std::uint32_t key) const;
  static std::optional<std::uint64_t> BitsIn(Node /*node*/, const FieldSpec& /*field*/) {
    return std::nullopt;
  }
  /// Of an array of references, only the elements that are not null are known. Of any other, nothing is.
  std::optional<ArrayView> ArrayOf(Node node) const;
  Node ElementOf(Node array, std::uint32_t index) const;
  static std::vector<StackFrame> FramesOf(Node /*thread*/) { return {}; }
  const StoredGraph& ForThread(unsigned /*thread*/) const { return *this; }

  template <class OnEdge>
  std::uint32_t ForEachEdge(const Object& object, std::uint32_t from, OnEdge&& on_edge) const {
    const Record& record = objects_[object.node];
    const Class& type = classes_[object.class_id];
    const auto classify = [&](Node target, Edge edge) {
      if (edge.kind == EdgeKind::kField) {
        if (edge.field == type.weak_field || edge.field == type.ignored_field) return;
        if (edge.field == type.soft_field) edge.kind = EdgeKind::kSoft;
      }
      on_edge(target, edge);
    };
    if (from == 0 && record.has_side_edges) {
      stacks_.ForEachFrom(object.node, on_edge);
      stragglers_.ForEachFrom(object.node, classify);
    }
    const std::uint32_t to = std::min(from + kEdgeBatch, record.edge_count);
    for (std::uint32_t i = from; i < to; ++i) {
      const PackedEdge edge = edges_[record.first_edge + i];
      classify(edge.target, {static_cast<EdgeKind>(edge.kind), edge.field});
    }
    return to == record.edge_count ? 0 : to;
  }

 private:
  struct Record {
    std::uint64_t bytes;
    std::uint64_t first_edge : 63;
    bool has_side_edges : 1;
    std::uint32_t edge_count;
    ClassId class_id;
  };
  struct PackedEdge {
    std::uint32_t target;
    std::uint32_t kind : 3;
    std::uint32_t field : 29;
  };

  MappedVector<Record> objects_;
  MappedVector<PackedEdge> edges_;
  MappedVector<Root> roots_;
  SideEdges stacks_;
  SideEdges stragglers_;  // Edges that came after another object's.
  std::vector<Class> classes_;
  std::map<Node, ClassId> class_of_class_object_;
  std::map<Node, std::string> thread_names_;
  FieldNamer field_namer_;
  std::function<ClassLayout(ClassId)> describer_;
  std::function<std::string(std::uint32_t)> frame_namer_;
};

static_assert(HeapGraph<StoredGraph>);

}  // namespace heapcensus
