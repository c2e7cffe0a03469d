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

#include "graph/side_edges.h"
#include "hprof/reader/object_index.h"
#include "hprof/reader/object_sizes.h"
#include "hprof/reader/packed_graph.h"

namespace heapcensus::hprof {

/// The HeapGraph of a heap dump. It reads references from a PackedGraph, and values straight from the file.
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
    const std::uint8_t* references;
    const Shape* shape;
    ClassId class_id;
    std::uint32_t length;  ///< Of an array.
    std::uint64_t bytes;
  };

  /// `bytes` and `store` must outlive this. Throws a Failure if it is no dump, or is damaged. `with_unrooted`
  /// makes roots for all that the dump's own do not reach, as happens anyway if it is cut short.
  DumpHeap(const DumpBytes& bytes, IndexStore& store, bool with_unrooted, Supervisor& supervisor,
           const Progress& progress);
  DumpHeap(DumpHeap&&) = delete;

  const Outline& outline() const { return outline_; }
  /// False too if a tool has overwritten the contents with zeros.
  bool has_values() const { return outline_.has_values && !is_sanitised_; }
  bool is_sanitised() const { return is_sanitised_; }
  /// As long as the format allows, and so most likely cut.
  std::uint64_t longest_arrays() const { return longest_arrays_; }
  /// kNoNode if the dump has no object with that identifier.
  Node Find(std::uint64_t id) const { return index_->Find(id); }
  const ObjectModel& Model() const { return model_; }
  std::uint64_t AddressOf(Node node) const { return IdAt(outline_.file.data() + index_->OffsetOf(node) + 1); }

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
    return NodeAt(DataOf(array, Kind::kObjectArray) + std::size_t{index} * id_bytes_);
  }
  std::vector<StackFrame> FramesOf(Node thread) const;

  void Prefetch(Node node) const { __builtin_prefetch(graph_.RecordOf(node)); }

  Object Read(Node node) const {
    const std::uint8_t* at = graph_.RecordOf(node);
    const auto id = static_cast<ClassId>(PackedGraph::Number(at));
    const Shape& shape = shapes_[id];
    if (shape.element_bytes == 0)
      return {node, at, &shape, id, 0, shape.varies ? OwnBytes(node, shape) : shape.bytes};
    const std::uint64_t length = PackedGraph::Number(at);
    return {node,
            at,
            &shape,
            id,
            static_cast<std::uint32_t>(length),
            (shape.bytes + length * shape.element_bytes + alignment_mask_) & ~alignment_mask_};
  }

  /// An array's position is an offset in its record. Each batch starts from the array's own node.
  template <class OnEdge>
  std::uint32_t ForEachEdge(const Object& object, std::uint32_t from, OnEdge&& on_edge) const {
    const Shape& shape = *object.shape;
    const std::uint8_t* at = object.references + from;
    if (shape.kind == Kind::kObjectArray) {
      Node to = object.node;
      for (std::uint32_t left = kEdgeBatch; left > 0; --left) {
        if ((to = PackedGraph::Reference(to, at)) == kNoNode) return 0;
        on_edge(to, Edge{EdgeKind::kElement});
      }
      return static_cast<std::uint32_t>(at - object.references);
    }
    for (const std::uint32_t key : shape.references) {
      if (const Node to = PackedGraph::Reference(object.node, at); to != kNoNode)
        on_edge(to, Edge{EdgeKind::kField, key});
    }
    if (shape.kind >= Kind::kLoader) [[unlikely]] {
      for (const auto& [target, edge] : SpecialEdges(object)) on_edge(target, edge);
    }
    return 0;
  }

 private:
  using Kind = Shape::Kind;

  static constexpr std::size_t kArraysJudged = 4096;
  static constexpr std::uint64_t kLargeArrayLength = 64 << 10;
  static constexpr std::uint32_t kFirstStatic = 1U << 31;  // A static field's key is this plus its place.

  struct Class {
    std::uint64_t id = 0;
    std::uint64_t item_offset = 0;  // 0 if the dump lacks the class.
    Node object = kNoNode;
    Node loader = kNoNode;
    ClassLayout layout;
    std::vector<StaticValue> statics;
    std::uint64_t super = 0;
  };

  std::uint64_t IdAt(const char* at) const { return id_bytes_ == 8 ? BigEndian<8>(at) : BigEndian<4>(at); }
  Node NodeAt(const char* at) const {
    const std::uint64_t id = IdAt(at);
    return id == 0 ? kNoNode : index_->Find(id);
  }
  /// Where the elements of an array start in the file, or the fields of an instance.
  const char* DataOf(Node node, Kind kind) const {
    return outline_.file.data() + index_->OffsetOf(node) + 9 + id_bytes_ +
           (kind == Kind::kPrimitiveArray ? 1 : id_bytes_);
  }
  /// Empty for an array and for a class.
  std::string_view FieldsOf(Node node) const;
  std::uint64_t OwnBytes(Node node, const Shape& shape) const;
  std::vector<std::pair<Node, Edge>> SpecialEdges(const Object& object) const;
  const FieldSpec* FieldOf(Node node, std::string_view declarer, std::string_view name) const;
  /// The text in the field `name` that this class declares.
  std::string NameIn(Node node, std::string_view declarer) const;

  // These build it, in dump_classes.cc, dump_packing.cc and dump_roots.cc.
  class Packer;
  void Index(const DumpBytes& bytes, Care care, IndexStore& store, Supervisor& supervisor,
             const Progress& progress);
  void TakeItem(const ItemHead& item);
  ClassId AddClass(std::uint64_t id, std::string name);
  ClassId ClassNamed(const std::string& name);
  ClassItem ItemOf(const Class& type) const;
  void DescribeClasses(Supervisor& supervisor);
  void DescribeClass(ClassId id, std::uint64_t& fields_left);
  /// The table after the chunks lists the nodes from which FindSizes can tell most.
  void Pack(Supervisor& supervisor, const Progress& progress, IndexPart& part) const;
  void FindSizes(std::span<const Node> telling);
  bool LooksSanitised() const;
  void AddRoots();
  std::vector<Node> RootsForTheRest(Supervisor& supervisor) const;

  Outline outline_;
  unsigned id_bytes_ = 8;
  bool is_sanitised_ = false;
  std::uint64_t longest_arrays_ = 0;
  PackedGraph graph_;
  std::optional<ObjectIndex> index_;
  NumberTable<> class_ids_;
  NumberTable<> array_ids_;  // Some dumps name an array's class by that of its elements.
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

}  // namespace heapcensus::hprof
