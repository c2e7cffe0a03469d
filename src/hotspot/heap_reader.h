#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/mapped_memory.h"
#include "graph/node_set.h"
#include "graph/side_edges.h"
#include "hotspot/class_shapes.h"
#include "hotspot/visit_ring.h"

namespace heapcensus::hotspot {

/// A root, with the size that the JVM gives for it.
struct ReportedRoot {
  Address address = 0;
  std::uint64_t bytes = 0;
  Address thread = 0;  ///< The thread whose stack holds it; 0 for other roots.
  RootKind kind = RootKind::kJvm;
  Address method_id = 0;  ///< Of the frame that holds it, where that is known.
  Address slot = 0;       ///< Where it lies, if FollowReferences did not report it.
};

/// The HeapGraph of the snapshot engine: it answers from the forked copy of the JVM's memory, and stores
/// nothing for an object. A node is the object's offset in the heap, in units of the object alignment.
class HeapReader {
 public:
  struct Object {
    Address address;
    const ClassShape* shape;
    ClassId class_id;
    std::uint32_t length;
    std::uint64_t bytes;
  };

  /// Throws a Failure unless every root has the size that the JVM reported for it.
  HeapReader(const Layout& layout, std::span<const ReportedRoot> roots);

  /// Follows a forwarding pointer, and throws if `address` is not in the heap.
  Node NodeAt(Address address) const {
    if (references().may_be_forwarded) [[unlikely]]
      address = Forwardee(address);
    const Address offset = address - layout_.heap.begin;
    if (offset >= layout_.heap.bytes()) [[unlikely]]
      ThrowStray(address);
    return offset >> layout_.alignment_shift;
  }
  /// The object that a global or weak global JNI reference leads to; kNoNode if it has been collected.
  Node NodeOfHandle(const void* handle) const;
  Address AddressOf(Node node) const { return layout_.heap.begin + (node << layout_.alignment_shift); }

  const References& references() const { return layout_.references; }
  const ObjectModel& Model() const { return layout_.model; }
  const Metadata& metadata() const { return tables_->metadata; }
  Address Klass(const Object& object) const { return tables_->shapes.Klass(object.class_id); }
  ClassId Number(Address klass) const { return tables_->shapes.Number(klass); }
  /// The class that a Class object stands for. 0 for a primitive type, for a class that is archived but not
  /// loaded, and for an earlier version of a redefined class.
  Address LoadedKlass(Address mirror) const;
  const ObjectLayout& layout() const { return layout_; }
  /// Trusts nothing about the header.
  Address KlassInHeader(Address address) const { return KlassInHeader(layout_, address); }
  /// Where an instance field of that name lies in the object, whichever of its classes declares it; else 0.
  Address FieldSlot(const Object& object, std::string_view name) const;

  /// Gives up the pages that no analysis of `live` will read, so the application need not copy them.
  void KeepOnly(const NodeSet& live, bool array_contents_too) const;
  /// All that Describe reads in the heap: the loaders and their names, in ascending order.
  std::vector<Address> ObjectsThatNameLoaders() const;

  /// After marking, which has met every live class. Class objects are read faster from then on.
  void StopLookingForClasses() const { tables_->looks_for_classes = false; }

  /// Gives FramesOf its answers.
  void UseBacktraces(std::function<std::vector<StackFrame>(Node)> frames_of) {
    tables_->frames_of = std::move(frames_of);
  }

  // The HeapGraph concept.
  Node NodeLimit() const { return layout_.heap.bytes() >> layout_.alignment_shift; }
  /// Without compact headers, no object is smaller than 16 bytes.
  unsigned SpareNodeBits() const { return layout_.alignment_shift == 3 && !layout_.compact_headers ? 1 : 0; }
  std::span<const Root> Roots() const { return tables_->roots; }
  const SideEdges& Stacks() const { return tables_->stacks; }
  static bool IsClassObject(const Object& object) { return object.shape->kind == Kind::kMirror; }
  ClassId ClassCount() const { return tables_->shapes.count(); }
  Node ClassObject(ClassId id) const;
  ClassInfo Describe(ClassId id) const;
  std::string FieldName(Node node, Edge edge) const;
  std::string ThreadName(Node node) const;
  HeapReader ForThread(unsigned thread) const;
  ClassLayout LayoutOf(ClassId id) const;
  Node ReferenceIn(Node node, std::uint32_t key) const;
  std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const;
  std::optional<ArrayView> ArrayOf(Node node) const;
  Node ElementOf(Node array, std::uint32_t index) const;
  std::vector<StackFrame> FramesOf(Node thread) const {
    return tables_->frames_of ? tables_->frames_of(thread) : std::vector<StackFrame>();
  }

  void Prefetch(Node node) const {
    __builtin_prefetch(Pointer(AddressOf(node)));
    __builtin_prefetch(Pointer(AddressOf(node) + 31));  // Many objects straddle two cache lines.
  }

  Object Read(Node node) const {
    const Address address = AddressOf(node);
    VisitRing::Visit& visit = ring_->Begin(address);
    visit.header = *static_cast<const volatile std::uint64_t*>(Pointer(address));
    const ClassShape& shape = tables_->shapes.ForKey(ClassKey(layout_, address));
    Object object{address, &shape, shape.id, 0, shape.fixed_bytes};
    if (shape.is_array()) {
      visit.length = object.length = Load<std::uint32_t>(address + layout_.array_length);
      object.bytes = Aligned(object.bytes + (std::uint64_t{object.length} << shape.element_shift));
    } else if (shape.kind != Kind::kPlain) [[unlikely]] {
      object.bytes = SpecialBytes(address, shape);
    }
    visit.shape = &shape;
    return object;
  }

  /// For an object that may be dead: a Class object's own class may be gone.
  Object ReadDeadStretch(Address address) const {
    const ClassShape& shape = tables_->shapes.ForKey(ClassKey(layout_, address));
    return shape.kind != Kind::kMirror ? Read(NodeAt(address))
                                       : Object{address, &shape, shape.id, 0, MirrorBytes(address)};
  }

  template <class OnEdge>
  std::uint32_t ForEachEdge(const Object& object, std::uint32_t from, OnEdge&& on_edge) const {
    const auto follow = [&](Address slot, Edge edge) {
      if (const Address target = references().InField(slot); target != 0) on_edge(NodeAt(target), edge);
    };
    const ClassShape& shape = *object.shape;
    if (shape.kind == Kind::kObjectArray) {
      const std::uint32_t to = std::min(from + kEdgeBatch, object.length);
      const Address elements = object.address + shape.fixed_bytes;
      for (Address i = from; i < to; ++i) follow(elements + (i << shape.element_shift), {EdgeKind::kElement});
      return to == object.length ? 0 : to;
    }
    for (const std::uint32_t offset : shape.references)
      follow(object.address + offset, {EdgeKind::kField, offset});
    if (shape.kind >= Kind::kSoftReference) [[unlikely]] {
      for (const auto& [target, edge] : SpecialEdges(object.address, shape)) on_edge(target, edge);
    }
    return 0;
  }

 private:
  using Kind = ClassShape::Kind;

  /// Shared with the other threads' readers.
  struct Tables {
    Tables(const Layout& layout, Address any_object);

    Metadata metadata;
    ClassShapes shapes;
    std::vector<Root> roots;
    SideEdges stacks;
    std::atomic<bool> met_forwarding = false;
    bool looks_for_classes = true;
    std::function<std::vector<StackFrame>(Node)> frames_of;
    std::vector<Address> method_ids;  // By the `field` of a stack's edge.
  };

  static std::uint64_t ClassKey(const ObjectLayout& layout, Address address) {
    return Load<std::uint64_t>(address + layout.class_word) >> layout.class_word_shift & layout.class_mask;
  }
  static Address KlassInHeader(const ObjectLayout& layout, Address address) {
    return layout.klass_base + (ClassKey(layout, address) << layout.klass_shift);
  }
  std::uint64_t Aligned(std::uint64_t bytes) const {
    return AlignUp(bytes, Address{1} << layout_.alignment_shift);
  }
  Address Forwardee(Address address) const;
  [[noreturn]] static void ThrowStray(Address address);

  std::uint64_t MirrorBytes(Address address) const {
    return Load<std::uint32_t>(address + layout_.mirror_words) * kWord;
  }
  std::uint64_t SpecialBytes(Address address, const ClassShape& shape) const;
  std::vector<std::pair<Node, Edge>> SpecialEdges(Address address, const ClassShape& shape) const;

  Address LoaderDataOf(Address loader) const;
  std::string ReadName(Address slot) const;

  ObjectLayout layout_;
  std::shared_ptr<Tables> tables_;
  VisitRing* ring_ = &RingOfThread(0);
};

static_assert(HeapGraph<HeapReader>);

}  // namespace heapcensus::hotspot
