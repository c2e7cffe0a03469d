#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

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

  ClassId id = 0;
  Kind kind = Kind::kPlain;
  std::uint8_t element_shift = 0;
  std::uint32_t fixed_bytes = 0;  ///< An instance's size, or an array's header.
  /// The offset of `referent`, `loader_data`, a thread's `name`, or a stack chunk's `size`.
  std::uint32_t special_field = 0;
  std::vector<std::uint32_t> references;  ///< The offsets of the strong ones.
  std::string_view name;

  bool is_array() const { return kind == Kind::kPrimitiveArray || kind == Kind::kObjectArray; }
};

/// Numbers the classes as they turn up, and finds an object's shape from the class key in its header.
/// Looking up what is known already changes nothing, so several threads may do that.
class ClassShapes {
 public:
  ClassShapes(const ObjectLayout& layout, const Metadata& metadata);

  const ClassShape& ForKey(std::uint64_t key) {
    const Slot& slot = slots_[SlotIndex(key)];
    return slot.key == key ? *slot.shape : Search(key);
  }

  ClassId Number(Address klass);
  ClassId count() const { return static_cast<ClassId>(klasses_.size()); }
  Address Klass(ClassId id) const { return klasses_[id]; }

 private:
  struct Slot {
    std::uint64_t key = ~std::uint64_t{0};
    const ClassShape* shape = nullptr;
  };

  std::size_t SlotIndex(std::uint64_t key) const { return key * 0x9e3779b97f4a7c15 >> slot_shift_; }
  Slot& SlotFor(std::uint64_t key);
  const ClassShape& Search(std::uint64_t key);
  ClassShape Build(Address klass);
  void FindReferences(Address klass, ClassShape& shape) const;
  void FindKind(Address klass, ClassShape& shape) const;

  const ObjectLayout& layout_;
  const Metadata& metadata_;
  unsigned slot_shift_ = 64 - 12;
  std::vector<Slot> slots_;
  std::deque<ClassShape> shapes_;
  std::vector<Address> klasses_;
  std::unordered_map<Address, ClassId> ids_;
};

}  // namespace heapcensus::hotspot
