// The parts of DumpHeap that describe the classes, and find the objects' sizes.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/java_names.h"
#include "hprof/reader/dump_heap.h"

namespace heapcensus::hprof {
namespace {

constexpr std::size_t kDeepestLineage = 256;

bool Descends(const ClassLayout& layout, std::string_view name) {
  return std::ranges::count(layout.lineage, name) > 0;
}

}  // namespace

ClassId DumpHeap::AddClass(std::uint64_t id, std::string name) {
  classes_.push_back({id, 0, kNoNode, kNoNode, {{std::move(name)}, {}}, {}});
  shapes_.emplace_back();
  return ClassCount() - 1;
}

void DumpHeap::TakeItem(const ItemHead& item) {
  if (!item.is_object()) return;
  const std::uint64_t id = item.tag == kClass ? item.id : item.class_id;

  if (class_ids_.Find(id) == NumberTable<>::kAbsent) {
    const auto name = outline_.class_names.find(id);
    const std::string text = name == outline_.class_names.end() ? "" : outline_.Text(name->second);
    class_ids_.Set(
        id, AddClass(id, text.empty() ? fmt::format("(unknown class {:#x})", id) : JavaNameOfInternal(text)));
  }
  const ClassId number = class_ids_.Find(id);
  if (item.tag == kClass) classes_[number].item_offset = item.offset;
  if (item.tag == kInstance && IsArrayName(classes_[number].layout.lineage[0]))
    Damaged(item.offset, "an instance is of an array's class");
  if (item.tag != kObjectArray || array_ids_.Find(id) != NumberTable<>::kAbsent) return;
  const std::string name = classes_[number].layout.lineage[0];
  const bool is_own =
      IsArrayName(name) && (name.ends_with("[][]") || !PackageOf(name).empty() || !IsJdkName(name));
  array_ids_.Set(id, is_own ? number : AddClass(0, name + "[]"));
}

ClassId DumpHeap::ClassNamed(const std::string& name) {
  const auto found =
      std::ranges::find_if(classes_, [&](const Class& type) { return type.layout.lineage[0] == name; });
  return found == classes_.end() ? AddClass(0, name) : static_cast<ClassId>(found - classes_.begin());
}

ClassItem DumpHeap::ItemOf(const Class& type) const {
  Cursor cursor = outline_.At(type.item_offset + 1 + id_bytes_);
  return type.item_offset == 0 ? ClassItem{} : ReadClass(cursor);
}

void DumpHeap::DescribeClasses(Supervisor& supervisor) {
  class_class_ = ClassNamed("java.lang.Class");
  for (const char letter : std::string_view("ZCFDBSIJ"))
    primitive_arrays_.at(static_cast<std::size_t>(TypeOfSignature(letter))) =
        ClassNamed(JavaNameOfSignature(std::string{'[', letter}));
  // Each class repeats the fields of its superclasses, so a small file could ask for very many.
  std::uint64_t fields_left = (1 << 20) + outline_.file.size() / 8;
  for (ClassId id = 0; id < ClassCount(); ++id) {
    supervisor.Poll();
    DescribeClass(id, fields_left);
  }
  shapes_[class_class_].kind = Kind::kClass;
  shapes_[class_class_].varies = true;
  for (auto type = static_cast<std::size_t>(ValueType::kBoolean); type < primitive_arrays_.size(); ++type) {
    shapes_[primitive_arrays_.at(type)] = {
        Kind::kPrimitiveArray, static_cast<ValueType>(type), 0, 0, 1, false, 0, {}};
  }
  hidden_.Sort();
}

void DumpHeap::DescribeClass(ClassId id, std::uint64_t& fields_left) {
  Class& type = classes_[id];
  Shape& shape = shapes_[id];
  ClassItem item = ItemOf(type);
  const auto node_of = [&](std::uint64_t object) { return object == 0 ? kNoNode : index_->Find(object); };
  if (type.item_offset != 0 && type.id != 0) {
    type.object = node_of(type.id);
    type.super = item.super;
    type.loader = node_of(item.loader);
    described_[type.object] = id;
    const auto hold = [&](std::uint64_t object, Edge edge) {
      if (node_of(object) != kNoNode) hidden_.Add(type.object, node_of(object), edge);
    };
    for (const std::uint64_t object : item.held) hold(object, {});
    hold(item.loader, {});
    for (const StaticValue& value : item.statics) {
      // The JVM lists what it keeps for a class as static fields with names in angle brackets.
      const std::string name = outline_.Text(value.name);
      const auto key = static_cast<std::uint32_t>(kFirstStatic + type.statics.size());
      if (value.type == ValueType::kReference)
        hold(value.bits, name.starts_with('<') ? Edge{} : Edge{EdgeKind::kStaticField, key - kFirstStatic});
      if (name.starts_with('<')) continue;
      type.statics.push_back(value);
      type.layout.statics.push_back({name, value.type, key});
    }
    if (const ClassId super = class_ids_.Find(item.super); super != NumberTable<>::kAbsent)
      type.layout.super = super;
    if (type.loader != kNoNode) hidden_.Add(type.loader, type.object, {});
  }
  if (IsArrayName(type.layout.lineage[0])) {
    shape.kind = Kind::kObjectArray;
    shape.element_bytes = 1;  // Until the sizes are known.
    return;
  }

  for (std::uint16_t declarer = 0;; ++declarer) {
    const bool in_reference = type.layout.lineage.back() == "java.lang.ref.Reference";
    const std::uint64_t cost = item.fields.size() + item.statics.size() + item.held.size();
    if (cost > fields_left || declarer == kDeepestLineage)
      Damaged(type.item_offset, "a class has more superclasses or fields than any can have");
    fields_left -= cost;
    for (const auto& [name, kind] : item.fields) {
      const FieldSpec& field =
          type.layout.fields.emplace_back(FieldSpec{outline_.Text(name), kind, shape.field_bytes, declarer});
      shape.field_bytes += kind == ValueType::kReference ? id_bytes_ : WidthOf(kind);
      if (in_reference && field.name == "referent") shape.referent = field.key;
      if (kind == ValueType::kReference &&
          !(in_reference && (field.name == "referent" || field.name == "discovered")))
        shape.references.push_back(field.key);
    }
    const ClassId super = item.super == 0 ? NumberTable<>::kAbsent : class_ids_.Find(item.super);
    if (super == NumberTable<>::kAbsent) break;
    type.layout.lineage.push_back(classes_[super].layout.lineage[0]);
    item = ItemOf(classes_[super]);
  }
  const ClassLayout& layout = type.layout;
  if (Descends(layout, "java.lang.ref.SoftReference") || Descends(layout, "java.lang.ref.FinalReference"))
    shape.kind = Kind::kSoftReference;
  if (Descends(layout, "java.lang.ClassLoader")) shape.kind = Kind::kLoader;
  if (Descends(layout, "java.lang.Thread")) shape.kind = Kind::kThread;
  shape.varies = Descends(layout, "jdk.internal.vm.StackChunk");
}

void DumpHeap::FindSizes(std::span<const Node> telling) {
  // A 32-bit JVM has one layout, and serial numbers tell nothing.
  const bool are_addresses = index_->alignment_shift() >= 3;
  Distances distances{std::vector<std::uint64_t>(ClassCount(), Distances::kUnknown), {}};
  std::unordered_map<Node, std::uint64_t> own_distances;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> large;
  for (const Node node : telling) {
    const Object object = Read(node);
    const unsigned width =
        object.shape->element == ValueType::kReference ? id_bytes_ : WidthOf(object.shape->element);
    longest_arrays_ += std::uint64_t{object.length} * width >= kLongestArrayBytes - 32 ? 1 : 0;
    if (!are_addresses || node + 1 == index_->size()) continue;
    const std::uint64_t distance = AddressOf(node + 1) - AddressOf(node);
    if (const std::uint64_t bytes =
            std::uint64_t{object.length} *
            (object.shape->element == ValueType::kReference ? 4 : WidthOf(object.shape->element));
        object.shape->element_bytes != 0 && bytes > 512 << 10)
      large.emplace_back(AddressOf(node), bytes);
    if (object.shape->varies) {
      own_distances[node] = distance;
    } else if (object.shape->element_bytes == 0) {
      distances.least_by_class[object.class_id] =
          std::min(distances.least_by_class[object.class_id], distance);
    } else if (distances.arrays.size() < kArraysJudged) {
      distances.arrays.push_back({object.shape->element, object.length, distance});
    }
  }

  std::vector<const ClassLayout*> layouts;
  layouts.reserve(classes_.size());
  for (const Class& type : classes_) layouts.push_back(&type.layout);
  const bool is_recent = std::ranges::any_of(
      classes_, [](const Class& type) { return type.layout.lineage[0] == "java.lang.Record"; });
  ObjectModel model =
      id_bytes_ == 4 ? ObjectModel{8, 4, 8, false, is_recent}
                     : ObjectModel{are_addresses ? 12U : 16U, are_addresses ? 4U : 8U, 8, true, is_recent};
  if (are_addresses) model.alignment = 1U << index_->alignment_shift();
  if (are_addresses && id_bytes_ == 8) model = InferModel(model, layouts, distances);
  alignment_mask_ = model.alignment - 1;
  model.offers_compact_headers = model.header == 12 && !model.pads_arrays;
  model.offers_narrow_references = model.reference == 8 && outline_.file.size() < kMostNarrowHeapBytes;
  model.region_bytes = InferRegionBytes(large);
  model_ = model;

  const std::vector<std::uint64_t> sizes = InstanceSizes(model, layouts, distances);
  for (ClassId id = 0; id < ClassCount(); ++id) {
    Shape& shape = shapes_[id];
    shape.bytes = shape.element_bytes == 0 ? sizes[id] : model.ArrayHeader(shape.element);
    if (shape.element_bytes != 0) shape.element_bytes = model.WidthOf(shape.element);
  }
  // A Class object has its static fields and a few hidden ones, and a chunk of a virtual thread's stack its
  // frames.
  constexpr std::uint64_t kHiddenInClass = 64;
  constexpr std::uint64_t kLargestChunk = 1 << 20;
  for (const auto& [node, id] : described_) {
    std::uint64_t& bytes = own_bytes_[node] = sizes[class_class_];
    for (const StaticValue& value : ItemOf(classes_[id]).statics)
      bytes += outline_.Text(value.name).starts_with('<') ? 0 : model.WidthOf(value.type);
    bytes = model.Aligned(bytes);
  }
  for (const auto& [node, distance] : own_distances) {
    const Object object = Read(node);
    if (distance <= (IsClassObject(object) ? object.bytes + kHiddenInClass : kLargestChunk))
      own_bytes_[node] = distance;
  }
}

}  // namespace heapcensus::hprof
