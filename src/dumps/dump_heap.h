#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "dumps/object_index.h"
#include "dumps/object_sizes.h"
#include "graph/side_edges.h"

namespace heapcensus::dumps {

/// The HeapGraph of a heap dump. It reads objects straight from the file.
class DumpHeap {
 public:
  struct Shape {
    /// From kLoader on, an object has edges that are not in its fields.
    enum class Kind : std::uint8_t {
      kInstance,
      kPrimitiveArray,
      kObjectArray,
      kLoader,
      kSoftReference,
      kThread,
      kClass
    };

    Kind kind = Kind::kInstance;
    ValueType element = ValueType::kReference;
    std::uint32_t field_bytes = 0;  ///< In the file. A field's key is its offset among these.
    std::uint64_t bytes = 0;        ///< In the heap: an instance's size, or an array's header.
    unsigned element_bytes = 0;
    bool varies = false;  ///< Instances differ in size.
    std::uint32_t referent = 0;
    std::vector<std::uint32_t> references;  ///< The keys of the strong ones.
  };

  struct Object {
    Node node;
    const char* data;  ///< Its fields or elements.
    const Shape* shape;
    ClassId class_id;
    std::uint32_t length;  ///< An array's elements, or the bytes of an instance's fields.
    std::uint64_t bytes;
  };

  /// `file` must outlive this. Throws a Failure if it is no dump, or is damaged.
  DumpHeap(std::string_view file, const Progress& progress);
  DumpHeap(DumpHeap&&) = delete;

  const Outline& outline() const { return outline_; }
  const ObjectModel& Model() const { return model_; }

  // The HeapGraph concept.
  Node NodeLimit() const { return index_->size() + 1; }
  static unsigned SpareNodeBits() { return 0; }
  std::span<const Root> Roots() const { return roots_; }
  const SideEdges& Stacks() const { return stacks_; }
  static bool IsClassObject(const Object& object) { return object.shape->kind == Kind::kClass; }
  ClassId ClassCount() const { return static_cast<ClassId>(classes_.size()); }
  Node ClassObject(ClassId id) const { return classes_[id].object; }
  ClassInfo Describe(ClassId id) const;
  std::string FieldName(Node node, Edge edge) const;
  std::string ThreadName(Node node) const { return NameIn(node, "java.lang.Thread"); }
  const DumpHeap& ForThread(unsigned /*thread*/) const { return *this; }
  ClassLayout LayoutOf(ClassId id) const { return classes_[id].layout; }
  Node ReferenceIn(Node node, std::uint32_t key) const;
  std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const;
  std::optional<ArrayView> ArrayOf(Node node) const;
  Node ElementOf(Node array, std::uint32_t index) const {
    return NodeAt(Read(array).data + std::size_t{index} * id_bytes_);
  }
  std::vector<StackFrame> FramesOf(Node thread) const;

  void Prefetch(Node node) const {
    const char* item = outline_.file.data() + index_->OffsetOf(node);
    __builtin_prefetch(item);
    __builtin_prefetch(item + 48);
  }

  Object Read(Node node) const {
    const char* item = outline_.file.data() + index_->OffsetOf(node);
    const char* body = item + 1 + id_bytes_ + 4;
    if (*item == hprof::kInstance) {
      const ClassId id = class_ids_.Find(IdAt(body));
      const Shape& shape = shapes_[id];
      return {node,
              body + id_bytes_ + 4,
              &shape,
              id,
              static_cast<std::uint32_t>(BigEndian<4>(body + id_bytes_)),
              shape.varies ? OwnBytes(node, shape) : shape.bytes};
    }
    if (*item == hprof::kClass) [[unlikely]]
      return {node, body, &shapes_[class_class_], class_class_, 0, OwnBytes(node, shapes_[class_class_])};
    const auto length = static_cast<std::uint32_t>(BigEndian<4>(body));
    const bool of_references = *item == hprof::kObjectArray;
    const ClassId id = of_references ? array_ids_.Find(IdAt(body + 4))
                                     : primitive_arrays_[static_cast<std::uint8_t>(body[4])];
    const Shape& shape = shapes_[id];
    return {node,
            body + 4 + (of_references ? id_bytes_ : 1),
            &shape,
            id,
            length,
            (shape.bytes + std::uint64_t{length} * shape.element_bytes + alignment_mask_) & ~alignment_mask_};
  }

  template <class OnEdge>
  std::uint32_t ForEachEdge(const Object& object, std::uint32_t from, OnEdge&& on_edge) const {
    const auto follow = [&](std::size_t offset, Edge edge) {
      if (const Node target = NodeAt(object.data + offset); target != kNoNode) on_edge(target, edge);
    };
    const Shape& shape = *object.shape;
    if (shape.kind == Kind::kObjectArray) {
      const std::uint32_t to = from + std::min(kEdgeBatch, object.length - from);
      for (std::size_t i = from; i < to; ++i) follow(i * id_bytes_, {EdgeKind::kElement});
      return to == object.length ? 0 : to;
    }
    if (object.length >= shape.field_bytes) [[likely]] {
      for (const std::uint32_t key : shape.references) follow(key, {EdgeKind::kField, key});
    }
    if (shape.kind >= Kind::kLoader) [[unlikely]] {
      for (const auto& [target, edge] : SpecialEdges(object)) on_edge(target, edge);
    }
    return 0;
  }

 private:
  using Kind = Shape::Kind;

  struct Class {
    std::uint64_t id = 0;
    std::uint64_t item_offset = 0;  // 0 if the dump lacks the class.
    Node object = kNoNode;
    Node loader = kNoNode;
    ClassLayout layout;
    std::vector<std::string> static_names;
  };

  std::uint64_t IdAt(const char* at) const { return id_bytes_ == 8 ? BigEndian<8>(at) : BigEndian<4>(at); }
  Node NodeAt(const char* at) const {
    const std::uint64_t id = IdAt(at);
    return id == 0 ? kNoNode : index_->Find(id);
  }
  std::uint64_t OwnBytes(Node node, const Shape& shape) const;
  std::vector<std::pair<Node, Edge>> SpecialEdges(const Object& object) const;
  const FieldSpec* FieldOf(Node node, std::string_view declarer, std::string_view name) const;
  /// The text in the field `name` that this class declares.
  std::string NameIn(Node node, std::string_view declarer) const;

  // These build it, in dump_classes.cc and dump_roots.cc.
  void TakeItem(const ItemHead& item, std::vector<ItemHead>& roots);
  ClassId AddClass(std::uint64_t id, std::string name);
  ClassId ClassNamed(const std::string& name);
  ClassItem ItemOf(const Class& type) const;
  void DescribeClasses();
  void DescribeClass(ClassId id, std::uint64_t& fields_left);
  void FindSizes();
  void AddRoots(const std::vector<ItemHead>& items);
  void AddRootsForWhatIsMissing();

  const Outline outline_;
  const unsigned id_bytes_;
  std::optional<ObjectIndex> index_;
  IdTable class_ids_;
  IdTable array_ids_;  // Some dumps name an array's class by that of its elements.
  std::array<ClassId, 12> primitive_arrays_{};
  ClassId class_class_ = 0;
  std::vector<Class> classes_;
  std::vector<Shape> shapes_;
  ObjectModel model_;
  std::uint64_t alignment_mask_ = 7;
  std::unordered_map<Node, std::uint64_t> own_bytes_;
  std::unordered_map<Node, ClassId> described_;
  SideEdges hidden_;  // From classes and loaders.
  std::vector<Root> roots_;
  SideEdges stacks_;
  std::vector<std::uint64_t> local_frames_;  // By the `field` of a stack's edge.
  std::unordered_map<Node, std::uint32_t> traces_;
};

static_assert(HeapGraph<DumpHeap>);

}  // namespace heapcensus::dumps
