#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "graph/class_layout.h"
#include "heapcensus/occasion.h"

namespace heapcensus {

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  void Add(std::uint64_t object_bytes) {
    ++count;
    bytes += object_bytes;
  }

  void operator+=(const Tally& other) {
    count += other.count;
    bytes += other.bytes;
  }
};

/// An object. Nodes lie below the heap's NodeLimit and need not be dense.
using Node = std::uint64_t;
inline constexpr Node kNoNode = std::numeric_limits<Node>::max();

/// One class in one loader, numbered from 0.
using ClassId = std::uint32_t;

enum class EdgeKind : std::uint8_t {
  kField,
  kStaticField,
  kElement,
  kSoft,      ///< The referent of a soft or finalizer reference. Weak and phantom referents are no edges.
  kStack,     ///< From a thread to what its frames hold.
  kInternal,  ///< Kept by the JVM itself, such as a loader's hold on its classes.
};

struct Edge {
  EdgeKind kind = EdgeKind::kInternal;
  std::uint32_t field = 0;  ///< Means something only to the heap's FieldName. A stack's grow outwards.
};

enum class RootKind : std::uint8_t {
  kThread,
  kJniGlobal,
  kBootLoader,
  kMonitor,
  kJvm,
  kNone,     ///< In a dump: no root reaches the object, and it is taken for live all the same.
  kMissing,  ///< The same in a dump that is cut short.
};

struct Root {
  Node node = 0;
  RootKind kind = RootKind::kJvm;
};

struct ClassInfo {
  std::string name;
  std::string loader;
  Node loader_node = kNoNode;    ///< Tells apart loaders with the same label.
  Node loader_object = kNoNode;  ///< The loader in the graph, where it is known.
  bool of_jdk_loader =
      true;                  ///< Its loader is one of the three that the JDK makes, which are never unloaded.
  bool is_abstract = false;  ///< Or an interface. A heap dump tells neither.
  std::uint64_t key = 0;     ///< Any number but 0 that tells classes apart.
  std::vector<std::uint64_t> supertypes = {};  ///< The keys of its superclass, and of its own interfaces.
};

/// What a heap can tell beyond its classes, sizes and references.
struct Capabilities {
  bool values = false;         ///< Of primitive fields, and the contents of arrays.
  bool addresses = false;      ///< With them, how objects are laid out, and every element of an array.
  bool frames = false;         ///< The stack traces of threads.
  bool malloc_blocks = false;  ///< Those of the process, as they were at the same moment.

  bool identifiers = false;  ///< Addresses that stay valid, so that a later question can name them.

  bool Cover(Capabilities needs) const {
    return (values || !needs.values) && (addresses || !needs.addresses) && (frames || !needs.frames) &&
           (malloc_blocks || !needs.malloc_blocks);
  }
};

inline constexpr Capabilities kAllCapabilities{true, true, true};

class SideEdges;

/// What the analyses need of a heap. It is a concept and no interface because they make these calls
/// for every object, and the snapshot engine answers them straight from the JVM's memory.
///
/// An object's reference to its class is no edge: it follows from ClassObject. ClassCount may grow until
/// every live object has been read once; after that, it stays. Any number of threads may read the heap, each
/// through ForThread with a number of its own.
template <class Heap>
concept HeapGraph = requires(const Heap& heap, Node node, ClassId id, typename Heap::Object object,
                             void (*on_edge)(Node, Edge)) {
  { heap.NodeLimit() } -> std::same_as<Node>;
  /// Two objects' nodes differ even without this many low bits.
  { heap.SpareNodeBits() } -> std::same_as<unsigned>;
  { heap.Roots() } -> std::same_as<std::span<const Root>>;
  /// The kStack edges, which ForEachEdge reports too.
  { heap.Stacks() } -> std::same_as<const SideEdges&>;

  heap.Prefetch(node);
  { heap.Read(node) } -> std::same_as<typename Heap::Object>;
  { object.class_id } -> std::convertible_to<ClassId>;
  { object.bytes } -> std::convertible_to<std::uint64_t>;
  { heap.IsClassObject(object) } -> std::same_as<bool>;
  /// Reports a batch of edges, starting at position 0. Returns where the next batch starts, or 0 at the end.
  { heap.ForEachEdge(object, std::uint32_t{}, on_edge) } -> std::same_as<std::uint32_t>;

  { heap.ClassCount() } -> std::same_as<ClassId>;
  /// kNoNode if the class has none.
  { heap.ClassObject(id) } -> std::same_as<Node>;
  { heap.Describe(id) } -> std::same_as<ClassInfo>;
  /// `value` for an instance field of `node`, `Shop.ORDERS` for a static field. For a stack, the method, as
  /// in `Shop.main`, or nothing.
  { heap.FieldName(node, Edge{}) } -> std::same_as<std::string>;
  { heap.ThreadName(node) } -> std::same_as<std::string>;
  heap.ForThread(1U);

  { heap.LayoutOf(id) } -> std::same_as<ClassLayout>;
  /// What the field with that key refers to, live or not; kNoNode for null.
  { heap.ReferenceIn(node, std::uint32_t{}) } -> std::same_as<Node>;
  /// A primitive field. Nothing if the heap lacks its value.
  { heap.BitsIn(node, FieldSpec{}) } -> std::same_as<std::optional<std::uint64_t>>;
  /// Nothing if the object is no array.
  { heap.ArrayOf(node) } -> std::same_as<std::optional<ArrayView>>;
  { heap.ElementOf(node, std::uint32_t{}) } -> std::same_as<Node>;
  /// Of a thread, innermost first. None if the heap does not tell.
  { heap.FramesOf(node) } -> std::same_as<std::vector<StackFrame>>;
};

/// How many array elements make one batch of ForEachEdge, so that a huge array fills no work list.
inline constexpr std::uint32_t kEdgeBatch = 256;

template <HeapGraph Heap, class OnEdge>
void ForAllEdges(const Heap& heap, const typename Heap::Object& object, OnEdge&& on_edge) {
  std::uint32_t position = 0;
  do {
    position = heap.ForEachEdge(object, position, on_edge);
  } while (position != 0);
}

}  // namespace heapcensus
