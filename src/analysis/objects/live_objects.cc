#include "analysis/objects/live_objects.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/java_names.h"

namespace heapcensus {
namespace {

bool HasField(const ClassLayout& layout, std::string_view name) {
  return std::ranges::find(layout.fields, name, &FieldSpec::name) != layout.fields.end();
}

/// A heap dump does not tell a class's interfaces, so this goes by superclasses, and by the views that maps
/// keep.
bool IsCollection(const ClassLayout& layout) {
  constexpr std::array<std::string_view, 11> kBases{"java.util.AbstractCollection",
                                                    "java.util.AbstractMap",
                                                    "java.util.Dictionary",
                                                    "java.util.Collections$SynchronizedCollection",
                                                    "java.util.Collections$UnmodifiableCollection",
                                                    "java.util.Collections$CheckedCollection",
                                                    "java.util.TaskQueue",
                                                    "java.util.concurrent.CopyOnWriteArrayList",
                                                    "java.util.concurrent.ConcurrentHashMap$KeySetView",
                                                    "java.util.concurrent.ForkJoinPool$WorkQueue",
                                                    "java.lang.ThreadLocal$ThreadLocalMap"};
  return std::ranges::find_first_of(layout.lineage, kBases) != layout.lineage.end() ||
         (HasField(layout, "entrySet") && HasField(layout, "keySet"));
}

}  // namespace

LiveObjects::LiveObjects(const ObjectReader& its_reader, const Marks& its_marks,
                         const std::vector<ClassInfo>& its_classes, Supervisor& its_supervisor)
    : reader(its_reader),
      marks(its_marks),
      classes(its_classes),
      supervisor(its_supervisor),
      total(marks.total),
      facts_(classes.size()) {
  for (ClassId id = 0; id < classes.size(); ++id) {
    facts_[id].object = reader.ClassObject(id);
    if (facts_[id].object != kNoNode) class_of_object_[facts_[id].object] = id;
    if (IsLive(classes[id].loader_object)) facts_[reader.ClassOf(classes[id].loader_object)].is_loader = true;
  }
  for (const Root& root : reader.Roots()) {
    if (root.kind == RootKind::kThread) facts_[reader.ClassOf(root.node)].is_thread = true;
  }
}

bool LiveObjects::Stays(ClassId id) const {
  return classes[id].of_jdk_loader && !IsHiddenName(classes[id].name) && IsLive(ClassObject(id)) &&
         !marks.only_soft.Contains(ClassObject(id));
}

ClassId LiveObjects::Described(Node node) const {
  const auto found = class_of_object_.find(node);
  return found == class_of_object_.end() ? kNoClass : found->second;
}

Role LiveObjects::RoleOf(ClassId id) const {
  if (!facts_[id].role) facts_[id].role = FindRole(id);
  return *facts_[id].role;
}

// Layouts are not kept here, since every class is asked for its role.
Role LiveObjects::FindRole(ClassId id) const {
  const std::string_view name = classes[id].name;
  if (IsArrayName(name) || IsHiddenName(name)) return Role::kPlain;
  const ClassLayout layout = reader.LayoutOf(id);
  if (IsCollection(layout)) return Role::kCollection;
  const bool nested =
      IsNestedName(name) &&
      HasCollectionNamed(name.substr(0, name.rfind('$')), [](std::string_view rest) { return rest.empty(); });
  const bool is_entry =
      HasField(layout, "key") && HasField(layout, "value") && !PackageOf(name).empty() &&
      HasCollectionNamed(PackageOf(name), [](std::string_view rest) { return rest.rfind('.') == 0; });
  return nested || is_entry ? Role::kPart : Role::kPlain;
}

bool LiveObjects::HasCollectionNamed(std::string_view start, bool (*rest)(std::string_view)) const {
  const auto name_of = [&](ClassId id) { return std::string_view(classes[id].name); };
  if (by_name_.empty()) {
    by_name_.resize(classes.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, name_of);
  }
  for (auto at = std::ranges::lower_bound(by_name_, start, {}, name_of);
       at != by_name_.end() && name_of(*at).starts_with(start); ++at) {
    if (!rest(name_of(*at).substr(start.size())) || IsArrayName(name_of(*at))) continue;
    if (facts_[*at].role ? facts_[*at].role == Role::kCollection : IsCollection(reader.LayoutOf(*at)))
      return true;
  }
  return false;
}

const ClassLayout& LiveObjects::LayoutOf(ClassId id) const {
  if (!facts_[id].layout) facts_[id].layout = std::make_unique<ClassLayout>(reader.LayoutOf(id));
  return *facts_[id].layout;
}

bool LiveObjects::Extends(ClassId id, std::string_view class_name) const {
  return std::ranges::count(LayoutOf(id).lineage, class_name) > 0;
}

const std::string& LiveObjects::ClassName(Node node) const {
  return node == kNoNode ? labels.types[0].name : classes[reader.ClassOf(node)].name;
}

const FieldSpec* LiveObjects::FieldOf(Node node, std::string_view name) const {
  if (node == kNoNode) return nullptr;
  const std::vector<FieldSpec>& fields = LayoutOf(reader.ClassOf(node)).fields;
  const auto found = std::ranges::find(fields, name, &FieldSpec::name);
  return found == fields.end() ? nullptr : &*found;
}

Node LiveObjects::Follow(Node node, const FieldSpec* field) const {
  if (field == nullptr || field->type != ValueType::kReference) return kNoNode;
  const Node target = reader.ReferenceIn(node, field->key);
  return IsLive(target) ? target : kNoNode;
}

std::optional<std::int64_t> LiveObjects::Number(Node node, std::string_view field) const {
  const FieldSpec* spec = FieldOf(node, field);
  if (spec == nullptr || (spec->type < ValueType::kByte && spec->type != ValueType::kBoolean))
    return std::nullopt;
  const std::optional<std::uint64_t> bits = reader.BitsIn(node, *spec);
  const unsigned unused = 64 - 8 * WidthOf(spec->type);
  return bits ? std::optional(static_cast<std::int64_t>(*bits << unused) >> unused) : std::nullopt;
}

Label LiveObjects::TypeLabel(Node node) {
  const ClassId described = Described(node);
  return described == kNoClass ? ClassLabel(reader.ClassOf(node))
                               : labels.types.Of({classes[described].name, true});
}

Label LiveObjects::EdgeLabel(Node from, Edge edge, Node to) {
  switch (edge.kind) {
    case EdgeKind::kElement:
      return element_;
    case EdgeKind::kStaticField:
      return labels.links.Of({LinkKind::kStaticField, reader.FieldName(from, edge)});
    case EdgeKind::kStack:
      return labels.links.Of({LinkKind::kLocal, reader.FieldName(from, edge)});
    case EdgeKind::kInternal:
      return labels.links.Of({InternalKind(from, to)});
    default:
      return FieldLabel(from, edge);
  }
}

Label LiveObjects::FieldLabel(Node from, Edge edge) {
  auto& fields = facts_[reader.ClassOf(from)].fields;
  for (const auto& [field, label] : fields) {
    if (field == edge.field) return label;
  }
  return fields.emplace_back(edge.field, labels.links.Of({LinkKind::kField, reader.FieldName(from, edge)}))
      .second;
}

LinkKind LiveObjects::InternalKind(Node from, Node to) const {
  const ClassId source = reader.ClassOf(from);
  if (ClassObject(source) == to) return LinkKind::kItsClass;
  const ClassId described = Described(from);
  if (described != kNoClass && classes[described].loader_object == to) return LinkKind::kItsLoader;
  return IsLoader(source) && reader.IsClassObject(to) ? LinkKind::kLoadedClass : LinkKind::kKeptByJvm;
}

}  // namespace heapcensus
