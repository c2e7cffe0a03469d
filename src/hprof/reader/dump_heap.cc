#include "hprof/reader/dump_heap.h"

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"
#include "graph/collection_table.h"

namespace heapcensus::hprof {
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
          frame.line == kNativeLine,
          std::nullopt,
          outline.Text(frame.signature)};
}

}  // namespace

DumpHeap::DumpHeap(const DumpBytes& bytes, IndexStore& store, bool with_unrooted, Supervisor& supervisor,
                   const Progress& progress) {
  try {
    if (store.Find("objects-read-with-care", supervisor) == nullptr)
      Index(bytes, Care::kTrustLengths, store, supervisor, progress);
  } catch (const CutShort&) {
  } catch (const Failure& failure) {
    if (failure.code() != StatusCode::kBadRequest) throw;
  }
  if (!index_) Index(bytes, Care::kReadEveryItem, store, supervisor, progress);
  for (const ItemHead& item : index_->items()) TakeItem(item);
  DescribeClasses(supervisor);
  const IndexPart& packed =
      store.Get("graph", supervisor, [&](IndexPart& part) { Pack(supervisor, progress, part); });
  graph_ = PackedGraph(packed, NodeLimit());
  FindSizes(packed.Table<Node>(PackedGraph::ChunksFor(NodeLimit())));
  is_sanitised_ = outline_.has_values && LooksSanitised();
  AddRoots();
  if (!with_unrooted && !outline_.missing_bytes) return;
  const IndexPart& rest =
      store.Get("rest", supervisor, [&](IndexPart& part) { part.Put<Node>(0, RootsForTheRest(supervisor)); });
  for (const Node node : rest.Table<Node>(0))
    roots_.push_back({node, outline_.missing_bytes ? RootKind::kMissing : RootKind::kNone});
}

void DumpHeap::Index(const DumpBytes& bytes, Care care, IndexStore& store, Supervisor& supervisor,
                     const Progress& progress) {
  outline_ = ReadOutline(bytes, care, progress);
  id_bytes_ = outline_.id_bytes;
  index_.emplace(
      store.Get(care == Care::kTrustLengths ? "objects" : "objects-read-with-care", supervisor,
                [&](IndexPart& part) { ObjectIndex::Build(outline_, supervisor, progress, part); }));
}

// The texts in static fields are mostly constants, and no program's constants are nearly all zeros.
bool DumpHeap::LooksSanitised() const {
  constexpr std::size_t kFewestTexts = 20;
  constexpr std::size_t kEnoughTexts = 200;
  std::size_t texts = 0;
  std::size_t zeroed = 0;
  for (const auto* edge = hidden_.begin(); edge != hidden_.end() && texts < kEnoughTexts; ++edge) {
    const FieldSpec* value =
        edge->edge.kind == EdgeKind::kStaticField ? FieldOf(edge->to, "java.lang.String", "value") : nullptr;
    const Node array = value == nullptr ? kNoNode : ReferenceIn(edge->to, value->key);
    const std::string_view text =
        array == kNoNode ? "" : ArrayOf(array).value_or(ArrayView{}).bytes().substr(0, 64);
    texts += text.empty() ? 0U : 1U;
    zeroed += !text.empty() && text.find_first_not_of('\0') == std::string_view::npos ? 1U : 0U;
  }
  return texts >= kFewestTexts && zeroed * 10 >= texts * 9;
}

std::string_view DumpHeap::FieldsOf(Node node) const {
  if (outline_.file[index_->OffsetOf(node)] != kInstance) return {};
  const char* data = DataOf(node, Kind::kInstance);
  return {data, BigEndian<4>(data - 4)};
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
  ClassInfo info{.name = type.layout.lineage[0],
                 .loader = std::string(kBootLoaderLabel),
                 .key = type.id,
                 .supertypes = {type.super}};
  if (type.loader == kNoNode) return info;
  const std::string& loader_class = classes_[Read(type.loader).class_id].layout.lineage[0];
  info.loader = LoaderLabel(NameIn(type.loader, "java.lang.ClassLoader"), loader_class);
  info.loader_node = info.loader_object = type.loader;
  info.of_jdk_loader = IsJdkLoaderClass(loader_class);
  return info;
}

std::string DumpHeap::FieldName(Node node, Edge edge) const {
  if (edge.kind == EdgeKind::kStack) return FrameWithId(outline_, local_frames_.at(edge.field)).method;
  if (edge.kind == EdgeKind::kStaticField) {
    const Class& type = classes_[described_.at(node)];
    return type.layout.lineage[0] + '.' + type.layout.statics.at(edge.field).name;
  }
  const std::vector<FieldSpec>& fields = classes_[Read(node).class_id].layout.fields;
  const auto found = std::ranges::find(fields, edge.field, &FieldSpec::key);
  return found == fields.end() ? "" : found->name;
}

Node DumpHeap::ReferenceIn(Node node, std::uint32_t key) const {
  if (key >= kFirstStatic)
    return index_->Find(classes_[described_.at(node)].statics.at(key - kFirstStatic).bits);
  const std::string_view fields = FieldsOf(node);
  return std::uint64_t{key} + id_bytes_ <= fields.size() ? NodeAt(&fields[key]) : kNoNode;
}

std::optional<std::uint64_t> DumpHeap::BitsIn(Node node, const FieldSpec& field) const {
  const bool is_static = field.key >= kFirstStatic;
  const std::string_view fields = FieldsOf(node);
  if (!is_static && std::uint64_t{field.key} + WidthOf(field.type) > fields.size()) return std::nullopt;
  const std::uint64_t bits = is_static
                                 ? classes_[described_.at(node)].statics.at(field.key - kFirstStatic).bits
                                 : BigEndian(&fields[field.key], WidthOf(field.type));
  // Some tools that sanitise a dump keep numbers, and some do not.
  const bool is_known =
      has_values() || bits != 0 ||
      (!is_static && !is_sanitised_ &&
       IsCountField(classes_[Read(node).class_id].layout.lineage[field.declarer], field.name));
  return is_known ? std::optional(bits) : std::nullopt;
}

std::optional<ArrayView> DumpHeap::ArrayOf(Node node) const {
  const Object object = Read(node);
  if (object.shape->element_bytes == 0) return std::nullopt;
  return ArrayView{object.shape->element, object.length,
                   object.shape->kind == Kind::kPrimitiveArray && has_values()
                       ? DataOf(node, Kind::kPrimitiveArray)
                       : nullptr,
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
  if (array == kNoNode || is_sanitised_ || Read(array).shape->kind != Kind::kPrimitiveArray) return "";
  const Object text = Read(array);
  const FieldSpec* coder = FieldOf(name, "java.lang.String", "coder");
  const bool is_chars = text.shape->element == ValueType::kChar;
  const bool is_wide = is_chars || (coder != nullptr && coder->type == ValueType::kByte &&
                                    BitsIn(name, *coder).value_or(0) != 0);
  return JavaText({DataOf(array, Kind::kPrimitiveArray), std::size_t{text.length} * (is_chars ? 2 : 1)},
                  !is_wide   ? TextCoding::kLatin1
                  : is_chars ? TextCoding::kBigEndian
                             : TextCoding::kLittleEndian,
                  kMaxNameLength);
}

}  // namespace heapcensus::hprof
