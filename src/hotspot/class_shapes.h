#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/flat_table.h"
#include "graph/heap_graph.h"
#include "hotspot/metadata.h"

namespace heapcensus::hotspot {

/// What it takes to read the instances of one class.
struct ClassShape {
  enum class Kind : std::uint8_t {
    kPlain,
    kPrimitiveArray,
    kObjectArray,
    // Instances with references or a size that their fields do not tell.
    kSoftReference,
    kMirror,
    kLoader,
    kThread,
    kVirtualThread,
    kStackChunk,
  };

  std::uint64_t key = 0;  ///< As in its instances' headers.
  ClassId id = 0;
  Kind kind = Kind::kPlain;
  std::uint8_t element_shift = 0;
  std::uint32_t fixed_bytes = 0;  ///< An instance's size, or an array's header.
  /// The offset of `referent`, `loader_data`, a thread's `name`, or a stack chunk's `size`.
  std::uint32_t special_field = 0;
  std::vector<std::uint32_t> references;  ///< The offsets of the strong ones.
  std::string_view name;
  std::uint32_t loader_name_field = 0;  ///< 0 on JDK 8, whose loaders have no names.

  bool is_array() const { return kind == Kind::kPrimitiveArray || kind == Kind::kObjectArray; }
};

/// Numbers the classes as they turn up, and finds an object's shape from the class key in its header. Any
/// number of threads may use it: nothing moves once it is stored, and only the first sight of a class takes a
/// lock.
class ClassShapes {
 public:
  ClassShapes(const ObjectLayout& layout, const Metadata& metadata);

  const ClassShape& ForKey(std::uint64_t key) {
    const ClassShape* shape = ShapeIn(slots_.Home(key));
    return shape != nullptr && shape->key == key ? *shape : Search(key);
  }
  ClassId Number(Address klass);
  ClassId count() const { return count_; }
  Address Klass(ClassId id) const { return klasses_[id]; }

 private:
  static const ClassShape* ShapeIn(const ClassShape*& slot) {
    return std::atomic_ref(slot).load(std::memory_order_acquire);
  }
  const ClassShape& Search(std::uint64_t key);
  ClassShape Build(Address klass);
  void FindReferences(Address klass, ClassShape& shape) const;
  void FindKind(Address klass, ClassShape& shape) const;

  const ObjectLayout& layout_;
  const Metadata& metadata_;
  MappedVector<Address> klasses_;
  FlatTable<const ClassShape*> slots_;
  std::atomic<ClassId> count_ = 0;
  std::recursive_mutex adding_;
  std::deque<ClassShape> shapes_;
  std::unordered_map<Address, ClassId> ids_;
};

}  // namespace heapcensus::hotspot
