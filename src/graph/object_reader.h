#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/heap_graph.h"
#include "graph/object_model.h"

namespace heapcensus {

/// A heap for code that looks at single objects. A virtual call does no harm there, and such code is then
/// compiled once for all kinds of heap. HeapGraph explains the calls.
class ObjectReader {
 public:
  virtual ~ObjectReader() = default;

  virtual Node NodeLimit() const = 0;
  virtual unsigned SpareNodeBits() const = 0;
  virtual std::span<const Root> Roots() const = 0;
  virtual const SideEdges& Stacks() const = 0;
  virtual Node ClassObject(ClassId id) const = 0;
  virtual ClassLayout LayoutOf(ClassId id) const = 0;

  /// For a heap that is no JVM's memory, any number that tells objects apart.
  virtual std::uint64_t AddressOf(Node node) const = 0;
  virtual std::optional<ObjectModel> Model() const = 0;

  virtual void Prefetch(Node node) const = 0;
  virtual ClassId ClassOf(Node node) const = 0;
  virtual std::uint64_t BytesOf(Node node) const = 0;
  virtual bool IsClassObject(Node node) const = 0;
  virtual void ForEachEdge(Node node, const std::function<void(Node, Edge)>& on_edge) const = 0;
  virtual std::string FieldName(Node node, Edge edge) const = 0;
  virtual Node ReferenceIn(Node node, std::uint32_t key) const = 0;
  virtual std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const = 0;
  virtual std::optional<ArrayView> ArrayOf(Node node) const = 0;
  virtual Node ElementOf(Node array, std::uint32_t index) const = 0;
  virtual std::string ThreadName(Node thread) const = 0;
  virtual std::vector<StackFrame> FramesOf(Node thread) const = 0;
};

template <HeapGraph Heap>
class ReaderOf final : public ObjectReader {
 public:
  explicit ReaderOf(const Heap& heap) : heap_(heap) {}

  Node NodeLimit() const override { return heap_.NodeLimit(); }
  unsigned SpareNodeBits() const override { return heap_.SpareNodeBits(); }
  std::span<const Root> Roots() const override { return heap_.Roots(); }
  const SideEdges& Stacks() const override { return heap_.Stacks(); }
  Node ClassObject(ClassId id) const override { return heap_.ClassObject(id); }
  ClassLayout LayoutOf(ClassId id) const override { return heap_.LayoutOf(id); }

  std::uint64_t AddressOf(Node node) const override {
    if constexpr (requires { heap_.AddressOf(node); }) return heap_.AddressOf(node);
    return node + 1;
  }
  std::optional<ObjectModel> Model() const override {
    if constexpr (requires { heap_.Model(); }) return heap_.Model();
    return std::nullopt;
  }

  void Prefetch(Node node) const override { heap_.Prefetch(node); }
  ClassId ClassOf(Node node) const override { return heap_.Read(node).class_id; }
  std::uint64_t BytesOf(Node node) const override { return heap_.Read(node).bytes; }
  bool IsClassObject(Node node) const override { return heap_.IsClassObject(heap_.Read(node)); }
  void ForEachEdge(Node node, const std::function<void(Node, Edge)>& on_edge) const override {
    ForAllEdges(heap_, heap_.Read(node), on_edge);
  }
  std::string FieldName(Node node, Edge edge) const override { return heap_.FieldName(node, edge); }
  Node ReferenceIn(Node node, std::uint32_t key) const override { return heap_.ReferenceIn(node, key); }
  std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const override {
    return heap_.BitsIn(node, field);
  }
  std::optional<ArrayView> ArrayOf(Node node) const override { return heap_.ArrayOf(node); }
  Node ElementOf(Node array, std::uint32_t index) const override { return heap_.ElementOf(array, index); }
  std::string ThreadName(Node thread) const override { return heap_.ThreadName(thread); }
  std::vector<StackFrame> FramesOf(Node thread) const override { return heap_.FramesOf(thread); }

 private:
  const Heap& heap_;
};

}  // namespace heapcensus
