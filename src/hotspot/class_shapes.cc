#include "hotspot/class_shapes.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace heapcensus::hotspot {
namespace {

using Kind = ClassShape::Kind;

struct SpecialClass {
  std::string_view ancestor;
  Kind kind;
  std::string_view declarer;
  std::string_view field;
};

constexpr std::string_view kReference = "java/lang/ref/Reference";
constexpr std::array kSpecialClasses{
    SpecialClass{"java/lang/ref/SoftReference", Kind::kSoftReference, kReference, "referent"},
    SpecialClass{"java/lang/ref/FinalReference", Kind::kSoftReference, kReference, "referent"},
    SpecialClass{"java/lang/Class", Kind::kMirror, "", ""},
    SpecialClass{"java/lang/ClassLoader", Kind::kLoader, "java/lang/ClassLoader", "loader_data"},
    SpecialClass{"java/lang/VirtualThread", Kind::kVirtualThread, "java/lang/Thread", "name"},
    SpecialClass{"java/lang/Thread", Kind::kThread, "java/lang/Thread", "name"},
    SpecialClass{"jdk/internal/vm/StackChunk", Kind::kStackChunk, "jdk/internal/vm/StackChunk", "size"},
};

}  // namespace

ClassShapes::ClassShapes(const ObjectLayout& layout, const Metadata& metadata)
    : layout_(layout), metadata_(metadata), slots_(std::size_t{1} << (64 - slot_shift_)) {}

ClassId ClassShapes::Number(Address klass) {
  if (const auto known = ids_.find(klass); known != ids_.end()) return known->second;
  ids_[klass] = count();
  klasses_.push_back(klass);
  return count() - 1;
}

ClassShapes::Slot& ClassShapes::SlotFor(std::uint64_t key) {
  for (std::size_t at = SlotIndex(key);; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.key == key || slot.shape == nullptr) return slot;
  }
}

const ClassShape& ClassShapes::Search(std::uint64_t key) {
  if (const Slot& slot = SlotFor(key); slot.shape != nullptr) return *slot.shape;
  shapes_.push_back(Build(layout_.klass_base + (key << layout_.klass_shift)));
  if (shapes_.size() * 4 > slots_.size()) {
    --slot_shift_;
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (old.shape != nullptr) SlotFor(old.key) = old;
    }
  }
  SlotFor(key) = {key, &shapes_.back()};
  return shapes_.back();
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
    shape.kind = bits >> 30 == 0b10 ? Kind::kObjectArray : Kind::kPrimitiveArray;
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
  std::vector<std::uint32_t> mapped = metadata_.OopMap(klass, layout_.reference_bytes());
  std::sort(mapped.begin(), mapped.end());
  std::size_t agreed = 0;
  for (Address declarer = klass; declarer != 0; declarer = metadata_.Super(declarer)) {
    // The collector treats some of Reference's fields apart, and leaves them out of the map.
    const bool in_reference = metadata_.InternalName(declarer) == kReference;
    for (const FieldInfo& field : metadata_.Fields(declarer)) {
      if (field.is_static || !field.is_reference) continue;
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
    return;
  }
}

}  // namespace heapcensus::hotspot
