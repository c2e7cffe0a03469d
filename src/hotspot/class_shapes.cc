#include "hotspot/class_shapes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

namespace heapcensus::hotspot {
namespace {

using ShapeKind = ClassShape::Kind;

// Classes in the JVM's archive may have objects before any loader lists them.
constexpr std::size_t kMostDormantClasses = 4096;

struct SpecialClass {
  std::string_view ancestor;
  ShapeKind kind;
  std::string_view declarer;
  std::string_view field;
};

constexpr std::string_view kReference = "java/lang/ref/Reference";
constexpr std::array kSpecialClasses{
    SpecialClass{"java/lang/ref/SoftReference", ShapeKind::kSoftReference, kReference, "referent"},
    SpecialClass{"java/lang/ref/FinalReference", ShapeKind::kSoftReference, kReference, "referent"},
    SpecialClass{"java/lang/Class", ShapeKind::kMirror, "", ""},
    SpecialClass{"java/lang/ClassLoader", ShapeKind::kLoader, "java/lang/ClassLoader", "loader_data"},
    SpecialClass{"java/lang/VirtualThread", ShapeKind::kVirtualThread, "java/lang/Thread", "name"},
    SpecialClass{"java/lang/Thread", ShapeKind::kThread, "java/lang/Thread", "name"},
    SpecialClass{"jdk/internal/vm/StackChunk", ShapeKind::kStackChunk, "jdk/internal/vm/StackChunk", "size"},
};

}  // namespace

ClassShapes::ClassShapes(const ObjectLayout& layout, const Metadata& metadata)
    : layout_(layout),
      metadata_(metadata),
      klasses_(metadata.AllKlasses().size() + kMostDormantClasses),
      slots_(3 * klasses_.size()) {}

ClassId ClassShapes::Number(Address klass) {
  const std::lock_guard lock(adding_);
  if (const auto known = ids_.find(klass); known != ids_.end()) return known->second;
  if (count_ == klasses_.size()) Mismatch("its loaders do not list all its classes");
  klasses_[count_] = klass;
  ids_[klass] = count_;
  return count_++;
}

const ClassShape& ClassShapes::Search(std::uint64_t key) {
  const auto ends = [&](const ClassShape*& slot) {
    return ShapeIn(slot) == nullptr || ShapeIn(slot)->key == key;
  };
  if (const ClassShape* shape = ShapeIn(slots_.Probe(key, ends)); shape != nullptr && shape->key == key)
    return *shape;
  const std::lock_guard lock(adding_);
  const ClassShape*& slot = slots_.Probe(key, ends);
  if (ShapeIn(slot) == nullptr) {
    shapes_.emplace_back(Build(layout_.klass_base + (key << layout_.klass_shift))).key = key;
    std::atomic_ref(slot).store(&shapes_.back(), std::memory_order_release);
  }
  return *ShapeIn(slot);
}

ClassShape ClassShapes::Build(Address klass) {
  if (!metadata_.IsKlass(klass)) throw std::runtime_error("an object's header names no class");
  ClassShape shape;
  shape.id = Number(klass);
  shape.name = metadata_.InternalName(klass);
  const std::int32_t helper = metadata_.LayoutHelper(klass);
  const auto bits = static_cast<std::uint32_t>(helper);
  if ((helper < 0) != shape.name.starts_with('[')) Mismatch("a class's name and layout disagree");
  if (helper < 0) {
    // From the top: the kind of array, the header's size, the element's type, the log of its size.
    shape.kind = bits >> 30 == 0b10 ? ShapeKind::kObjectArray : ShapeKind::kPrimitiveArray;
    shape.fixed_bytes = bits >> 16 & 0xff;
    shape.element_shift = bits & 0x3f;
    return shape;
  }
  shape.fixed_bytes = bits & ~std::uint32_t{7};  // The low bits are flags.
  FindReferences(klass, shape);
  FindKind(klass, shape);
  return shape;
}

/// The field tables and the collector's map are separate structures, so their agreement proves both reads.
void ClassShapes::FindReferences(Address klass, ClassShape& shape) const {
  std::vector<std::uint32_t> mapped = metadata_.OopMap(klass, layout_.references.field_bytes());
  std::sort(mapped.begin(), mapped.end());
  std::size_t agreed = 0;
  for (Address declarer = klass; declarer != 0; declarer = metadata_.Super(declarer)) {
    // The collector treats some of Reference's fields apart, and leaves them out of the map.
    const bool in_reference = metadata_.InternalName(declarer) == kReference;
    for (const FieldInfo& field : metadata_.Fields(declarer)) {
      if (field.is_static || field.type != ValueType::kReference) continue;
      const bool is_mapped = std::binary_search(mapped.begin(), mapped.end(), field.offset);
      if (!is_mapped && !in_reference)
        Mismatch("a field of " + metadata_.JavaName(klass) + " is not in its map");
      agreed += is_mapped ? 1 : 0;
      const bool is_weak = in_reference && (field.name == "referent" || field.name == "discovered");
      if (!is_weak) shape.references.push_back(field.offset);
    }
  }
  if (agreed != mapped.size()) Mismatch(metadata_.JavaName(klass) + " has references that are not fields");
  std::sort(shape.references.begin(), shape.references.end());
}

void ClassShapes::FindKind(Address klass, ClassShape& shape) const {
  for (const SpecialClass& special : kSpecialClasses) {
    if (metadata_.Ancestor(klass, special.ancestor) == 0) continue;
    shape.kind = special.kind;
    if (!special.field.empty()) {
      shape.special_field = metadata_.FieldOffset(metadata_.Ancestor(klass, special.declarer), special.field);
    }
    if (shape.kind == ShapeKind::kLoader)
      shape.loader_name_field = metadata_.FindField(metadata_.Ancestor(klass, special.declarer), "name");
    return;
  }
}

}  // namespace heapcensus::hotspot
