// The parts of HeapReader that read the fields and elements of single objects.

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/text.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

ClassLayout HeapReader::LayoutOf(ClassId id) const {
  const Address own = tables_->shapes.Klass(id);
  const bool is_array = metadata().LayoutHelper(own) < 0;
  ClassLayout layout;
  if (is_array) layout.lineage.push_back(metadata().JavaName(own));
  // An array's class is a subclass of other arrays' classes to the JVM only.
  const Address first = is_array ? metadata().Ancestor(own, "java/lang/Object") : own;
  if (const Address super = is_array ? first : metadata().Super(own); super != 0)
    layout.super = Number(super);
  for (Address klass = first; klass != 0; klass = metadata().Super(klass)) {
    for (const FieldInfo& field : metadata().Fields(klass)) {
      if ((field.is_injected && field.type != ValueType::kReference) || (field.is_static && klass != own))
        continue;
      (field.is_static ? layout.statics : layout.fields)
          .push_back({Utf8FromModifiedUtf8(field.name), field.type, field.offset,
                      static_cast<std::uint16_t>(layout.lineage.size())});
    }
    layout.lineage.push_back(metadata().JavaName(klass));
  }
  return layout;
}

Node HeapReader::ReferenceIn(Node node, std::uint32_t key) const {
  // So that the ring has the object, should this fault.
  if (ring_->last() != AddressOf(node)) Read(node);
  const Address target = references().InField(AddressOf(node) + key);
  return target == 0 ? kNoNode : NodeAt(target);
}

std::optional<std::uint64_t> HeapReader::BitsIn(Node node, const FieldSpec& field) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, Pointer(AddressOf(node) + field.key), WidthOf(field.type));
  return bits;
}

std::optional<ArrayView> HeapReader::ArrayOf(Node node) const {
  const Object object = Read(node);
  if (!object.shape->is_array()) return std::nullopt;
  if (object.shape->kind == Kind::kObjectArray) return ArrayView{ValueType::kReference, object.length};
  return ArrayView{TypeOfSignature(object.shape->name[1]), object.length,
                   static_cast<const char*>(Pointer(object.address + object.shape->fixed_bytes))};
}

Node HeapReader::ElementOf(Node array, std::uint32_t index) const {
  const Object object = Read(array);
  const Address target = references().InField(object.address + object.shape->fixed_bytes +
                                              (Address{index} << object.shape->element_shift));
  return target == 0 ? kNoNode : NodeAt(target);
}

}  // namespace heapcensus::hotspot
