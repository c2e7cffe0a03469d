// The parts of HeapReader that read the fields and elements of single objects.

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/text.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

ClassLayout HeapReader::LayoutOf(ClassId id) const {
  ClassLayout layout;
  const Address own = tables_->shapes.Klass(id);
  if (metadata().LayoutHelper(own) < 0) return {{metadata().JavaName(own), "java.lang.Object"}, {}};
  for (Address klass = own; klass != 0; klass = metadata().Super(klass)) {
    layout.lineage.push_back(metadata().JavaName(klass));
    for (const FieldInfo& field : metadata().Fields(klass)) {
      if (!field.is_static && !field.is_injected)
        layout.fields.push_back({Utf8FromModifiedUtf8(field.name), field.type, field.offset});
    }
  }
  return layout;
}

Node HeapReader::ReferenceIn(Node node, std::uint32_t key) const {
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
