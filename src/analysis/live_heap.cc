#include "analysis/live_heap.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/java_names.h"

namespace heapcensus {
LiveHeap::LiveHeap(std::shared_ptr<const Marked> marked, Capabilities its_capabilities,
                   Supervisor& its_supervisor)
    : marks(marked->marks),
      classes(marked->classes),
      capabilities(its_capabilities),
      supervisor(its_supervisor),
      total(marks.total),
      marked_(std::move(marked)),
      facts_(classes.size()) {}

void LiveHeap::IndexClasses(const std::function<Node(ClassId)>& object_of) {
  for (ClassId id = 0; id < classes.size(); ++id) {
    facts_[id].object = object_of(id);
    if (facts_[id].object != kNoNode) class_of_object_[facts_[id].object] = id;
    if (IsLive(classes[id].loader_object)) facts_[ClassOf(classes[id].loader_object)].is_loader = true;
  }
  for (const Root& root : Roots()) {
    if (root.kind == RootKind::kThread) facts_[ClassOf(root.node)].is_thread = true;
  }
}

bool LiveHeap::Stays(ClassId id) const {
  return classes[id].of_jdk_loader && !IsHiddenName(classes[id].name) && IsLive(ClassObject(id)) &&
         !marks.only_soft.Contains(ClassObject(id));
}

ClassId LiveHeap::Described(Node node) const {
  const auto found = class_of_object_.find(node);
  return found == class_of_object_.end() ? kNoClass : found->second;
}

Role LiveHeap::RoleOf(ClassId id) const {
  if (!facts_[id].role) facts_[id].role = FindRole(id);
  return *facts_[id].role;
}

const ClassLayout& LiveHeap::LayoutOf(ClassId id) const {
  if (!facts_[id].layout) {
    constexpr std::size_t kLongLineage = 32;
    facts_[id].layout = std::make_unique<ClassLayout>(ReadLayout(id));
    if (facts_[id].layout->lineage.size() > kLongLineage) supervisor.Poll();
  }
  return *facts_[id].layout;
}

bool LiveHeap::Extends(ClassId id, std::string_view class_name) const {
  return std::ranges::count(LayoutOf(id).lineage, class_name) > 0;
}

const std::string& LiveHeap::ClassName(Node node) const {
  return node == kNoNode ? labels.types[0].name : classes[ClassOf(node)].name;
}

const FieldSpec* LiveHeap::FieldOf(Node node, std::string_view name) const {
  if (node == kNoNode) return nullptr;
  const std::vector<FieldSpec>& fields = LayoutOf(ClassOf(node)).fields;
  // Scala puts a class's name before a private field that its inner classes use.
  const auto found = std::ranges::find_if(fields, [&](const FieldSpec& field) {
    const std::string_view own = field.name;
    return own.ends_with(name) &&
           (own.size() == name.size() || own.substr(0, own.size() - name.size()).ends_with("$$"));
  });
  return found == fields.end() ? nullptr : &*found;
}

Node LiveHeap::Follow(Node node, const FieldSpec* field) const {
  if (field == nullptr || field->type != ValueType::kReference) return kNoNode;
  const Node target = ReferenceIn(node, field->key);
  return IsLive(target) ? target : kNoNode;
}

std::optional<std::int64_t> LiveHeap::Number(Node node, std::string_view field) const {
  const FieldSpec* spec = FieldOf(node, field);
  if (spec == nullptr || (spec->type < ValueType::kByte && spec->type != ValueType::kBoolean))
    return std::nullopt;
  const std::optional<std::uint64_t> bits = BitsIn(node, *spec);
  const unsigned unused = 64 - 8 * WidthOf(spec->type);
  return bits ? std::optional(static_cast<std::int64_t>(*bits << unused) >> unused) : std::nullopt;
}

Label LiveHeap::TypeLabel(Node node) {
  const ClassId described = Described(node);
  return described == kNoClass ? ClassLabel(ClassOf(node)) : labels.types.Of({classes[described].name, true});
}

Label LiveHeap::EdgeLabel(Node from, Edge edge, Node to) {
  switch (edge.kind) {
    case EdgeKind::kElement:
      return element_;
    case EdgeKind::kStaticField: {
      const std::string name = FieldName(from, edge);
      return labels.links.Of(
          {LinkKind::kStaticField, name, IsOwn(PackageOf(name)), Namesakes(PackageOf(name)).size() > 1});
    }
    case EdgeKind::kStack:
      return labels.links.Of({LinkKind::kLocal, FieldName(from, edge)});
    case EdgeKind::kInternal:
      return labels.links.Of({InternalKind(from, to)});
    default:
      return FieldLabel(from, edge);
  }
}

Label LiveHeap::FieldLabel(Node from, Edge edge) {
  auto& fields = facts_[ClassOf(from)].fields;
  for (const auto& [field, label] : fields) {
    if (field == edge.field) return label;
  }
  return fields
      .emplace_back(edge.field,
                    labels.links.Of({LinkKind::kField, FieldName(from, edge),
                                     IsOwn(ClassName(from)) && RoleOf(ClassOf(from)) == Role::kPlain}))
      .second;
}

LinkKind LiveHeap::InternalKind(Node from, Node to) const {
  const ClassId source = ClassOf(from);
  if (ClassObject(source) == to) return LinkKind::kItsClass;
  const ClassId described = Described(from);
  if (described != kNoClass && classes[described].loader_object == to) return LinkKind::kItsLoader;
  return IsLoader(source) && IsClassObject(to) ? LinkKind::kLoadedClass : LinkKind::kKeptByJvm;
}

}  // namespace heapcensus
