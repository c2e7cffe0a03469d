#include "dumps/dump_heap.h"

#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus::dumps {
namespace {

StackFrame FrameWithId(const Outline& outline, std::uint64_t id) {
  const auto found = outline.frames.find(id);
  if (found == outline.frames.end()) return {};
  const FrameRecord& frame = found->second;
  const auto name = outline.names_by_serial.find(frame.class_serial);
  const std::string file = outline.Text(frame.file);
  return {JavaNameOfInternal(name == outline.names_by_serial.end() ? "" : outline.Text(name->second)) + '.' +
              outline.Text(frame.method),
          file == "Unknown Source" ? "" : file,
          frame.line > 0 ? std::optional<std::uint64_t>(frame.line) : std::nullopt,
          frame.line == hprof::kNativeLine};
}

}  // namespace

DumpHeap::DumpHeap(std::string_view file, const Progress& progress)
    : outline_(ReadOutline(file, progress)), id_bytes_(outline_.id_bytes) {
  std::vector<ItemHead> roots;
  index_.emplace(outline_, progress, [&](const ItemHead& item) { TakeItem(item, roots); });
  DescribeClasses();
  FindSizes();
  AddRoots(roots);
}

std::uint64_t DumpHeap::OwnBytes(Node node, const Shape& shape) const {
  const auto found = own_bytes_.find(node);
  return found == own_bytes_.end() ? shape.bytes : found->second;
}

std::vector<std::pair<Node, Edge>> DumpHeap::SpecialEdges(const Object& object) const {
  std::vector<std::pair<Node, Edge>> edges;
  const auto add = [&](Node to, Edge edge) { edges.emplace_back(to, edge); };
  if (object.shape->kind != Kind::kSoftReference) {
    (object.shape->kind == Kind::kThread ? stacks_ : hidden_).ForEachFrom(object.node, add);
  } else if (const Node referent = ReferenceIn(object.node, object.shape->referent); referent != kNoNode) {
    add(referent, {EdgeKind::kSoft, object.shape->referent});
  }
  return edges;
}

ClassInfo DumpHeap::Describe(ClassId id) const {
  const Class& type = classes_[id];
  if (type.loader == kNoNode) return {type.layout.lineage[0], std::string(kBootLoaderLabel)};
  const std::string& loader_class = classes_[Read(type.loader).class_id].layout.lineage[0];
  return {type.layout.lineage[0], LoaderLabel(NameIn(type.loader, "java.lang.ClassLoader"), loader_class),
          type.loader, type.loader, IsJdkLoaderClass(loader_class)};
}

std::string DumpHeap::FieldName(Node node, Edge edge) const {
  if (edge.kind == EdgeKind::kStack) return FrameWithId(outline_, local_frames_.at(edge.field)).method;
  if (edge.kind == EdgeKind::kStaticField) {
    const Class& type = classes_[described_.at(node)];
    return type.layout.lineage[0] + '.' + type.static_names.at(edge.field);
  }
  const std::vector<FieldSpec>& fields = classes_[Read(node).class_id].layout.fields;
  const auto found = std::ranges::find(fields, edge.field, &FieldSpec::key);
  return found == fields.end() ? "" : found->name;
}

Node DumpHeap::ReferenceIn(Node node, std::uint32_t key) const {
  const Object object = Read(node);
  const bool has_it = object.shape->element_bytes == 0 && std::uint64_t{key} + id_bytes_ <= object.length;
  return has_it ? NodeAt(object.data + key) : kNoNode;
}

std::optional<std::uint64_t> DumpHeap::BitsIn(Node node, const FieldSpec& field) const {
  const Object object = Read(node);
  if (object.shape->element_bytes != 0 || std::uint64_t{field.key} + WidthOf(field.type) > object.length)
    return std::nullopt;
  const std::uint64_t bits = BigEndian(object.data + field.key, WidthOf(field.type));
  const bool is_known =
      outline_.has_values || bits != 0 ||
      hprof::IsCountField(classes_[object.class_id].layout.lineage[field.declarer], field.name);
  return is_known ? std::optional(bits) : std::nullopt;
}

std::optional<ArrayView> DumpHeap::ArrayOf(Node node) const {
  const Object object = Read(node);
  if (object.shape->element_bytes == 0) return std::nullopt;
  return ArrayView{object.shape->element, object.length,
                   object.shape->kind == Kind::kPrimitiveArray && outline_.has_values ? object.data : nullptr,
                   true};
}

std::vector<StackFrame> DumpHeap::FramesOf(Node thread) const {
  const auto serial = traces_.find(thread);
  const auto trace = serial == traces_.end() ? outline_.traces.end() : outline_.traces.find(serial->second);
  std::vector<StackFrame> frames;
  if (trace == outline_.traces.end()) return frames;
  for (std::size_t at = 0; at < trace->second.size() && frames.size() <= kMaxFrames; at += id_bytes_)
    frames.push_back(FrameWithId(outline_, IdAt(&trace->second[at])));
  return frames;
}

const FieldSpec* DumpHeap::FieldOf(Node node, std::string_view declarer, std::string_view name) const {
  if (node == kNoNode) return nullptr;
  const ClassLayout& layout = classes_[Read(node).class_id].layout;
  const auto found = std::ranges::find_if(layout.fields, [&](const FieldSpec& field) {
    return field.name == name && layout.lineage[field.declarer] == declarer;
  });
  return found == layout.fields.end() ? nullptr : &*found;
}

std::string DumpHeap::NameIn(Node node, std::string_view declarer) const {
  const auto follow = [&](Node from, const FieldSpec* field) {
    return field == nullptr || field->type != ValueType::kReference ? kNoNode : ReferenceIn(from, field->key);
  };
  const Node name = follow(node, FieldOf(node, declarer, "name"));
  // Up to JDK 8, a thread's name is a char[].
  const FieldSpec* value = FieldOf(name, "java.lang.String", "value");
  const Node array = value == nullptr ? name : follow(name, value);
  if (array == kNoNode || Read(array).shape->kind != Kind::kPrimitiveArray) return "";
  const Object text = Read(array);
  const FieldSpec* coder = FieldOf(name, "java.lang.String", "coder");
  const bool is_chars = text.shape->element == ValueType::kChar;
  const bool is_wide = is_chars || (coder != nullptr && coder->type == ValueType::kByte &&
                                    BitsIn(name, *coder).value_or(0) != 0);
  return JavaText({text.data, std::size_t{text.length} * (is_chars ? 2 : 1)},
                  !is_wide   ? TextCoding::kLatin1
                  : is_chars ? TextCoding::kBigEndian
                             : TextCoding::kLittleEndian,
                  kMaxNameLength);
}

}  // namespace heapcensus::dumps
