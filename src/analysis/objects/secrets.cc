#include "analysis/objects/secrets.h"

#include <algorithm>

#include "analysis/objects/identity.h"
#include "base/credentials.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

bool IsSecretClass(std::string_view name) {
  return !name.starts_with("java.util.") && !IsArrayName(name) &&
         (IsSecretName(ShortName(name)) || name.find("crypto") != std::string::npos ||
          name.ends_with("PrivateKeyImpl"));
}

/// Whoever has a session's identifier can take the session over.
bool IsSession(const ClassLayout& layout) {
  return std::ranges::any_of(layout.lineage, [](const std::string& name) {
    return name.ends_with("Session") || name.ends_with("SessionImpl") || name.ends_with("SessionData");
  });
}

}  // namespace

bool Secrets::IsField(const ClassLayout& owner, std::string_view field) {
  return IsSecretName(field) || IsSecretClass(owner.lineage[0]) ||
         ((field == "id" || field == "_id" || field == "originalId" || field == "_extendedId") &&
          IsSession(owner));
}

Secrets::Secrets(const LiveHeap& live) : live_(live), seen_(live.NewSet()) {
  std::vector<Plan> plans(live.classes.size());
  std::vector<bool> matters(live.classes.size());
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    const Node example = live.marks.examples[id];
    if (example == kNoNode) continue;
    const Plan& plan = plans[id] = PlanFor(id);
    const std::string& name = live.classes[id].name;
    matters[id] = !plan.secret.empty() || (plan.key != nullptr && plan.value != nullptr) ||
                  live.IsClassObject(example) || name == "java.lang.String[]" ||
                  name == "java.lang.Object[]" || name == "java.lang.CharSequence[]" ||
                  name == "java.io.Serializable[]";
  }
  Pacer pacer(live.supervisor);
  live.InstancesOf(matters).ForEach([&](Node node) {
    pacer.Step();
    const ClassId id = live.ClassOf(node);
    if (live.IsClassObject(node)) {
      live.ForEachEdge(node, [&](Node to, Edge edge) {
        if (edge.kind == EdgeKind::kStaticField && IsSecretName(ShortName(live.FieldName(node, edge))))
          AddAllBelow(to);
      });
    } else if (IsArrayName(live.classes[id].name)) {
      ExaminePairs(node);
    } else {
      Examine(node, plans[id]);
    }
  });
}

Secrets::Secrets(const LiveHeap& live, NodeSet held) : live_(live), seen_(std::move(held)) {
  seen_.ForEach([&](Node node) {
    if (const std::optional<std::size_t> hash = HashOf(node)) hashes_.insert(*hash);
  });
}

Secrets::Plan Secrets::PlanFor(ClassId id) const {
  Plan plan;
  const ClassLayout& layout = live_.LayoutOf(id);
  // Their `signature` is a method's or a field's.
  if (layout.lineage[0].starts_with("java.lang.reflect.")) return plan;
  for (const FieldSpec& field : layout.fields) {
    if (field.type != ValueType::kReference) continue;
    const std::string_view name = std::string_view(field.name).substr(field.name.starts_with('_') ? 1 : 0);
    if (IsField(layout, field.name)) plan.secret.push_back(&field);
    if (name == "key" || name == "name" || name == "k0") plan.key = &field;
    if (name == "value" || name == "val" || name == "values" || name == "v0") plan.value = &field;
  }
  return plan;
}

void Secrets::Examine(Node node, const Plan& plan) {
  for (const FieldSpec* field : plan.secret) AddAllBelow(live_.Follow(node, field));
  if (plan.key != nullptr && plan.value != nullptr && IsSecretKey(live_.Follow(node, plan.key)))
    AddAllBelow(live_.Follow(node, plan.value));
}

// Immutable maps, lists of headers and a program's arguments have each value right after its name.
void Secrets::ExaminePairs(Node array) {
  bool is_secret = false;
  for (std::uint32_t i = 0, length = live_.ReferenceCount(array); i < length; ++i) {
    const Node element = live_.ElementOf(array, i);
    if (is_secret) AddAllBelow(element);
    is_secret = IsSecretKey(element);
  }
}

bool Secrets::IsSecretKey(Node key) const {
  const std::optional<std::string> text = TextIn(live_, key, kMaxValueLength);
  return text && text->size() <= kMaxValueLength && IsSecretName(*text);
}

// Through collections and the JDK's wrappers, but not into the application's objects, which have fields of
// their own to go by.
void Secrets::AddAllBelow(Node start) {
  for (std::vector<Node> waiting{start}; !waiting.empty();) {
    const Node node = waiting.back();
    waiting.pop_back();
    if (!live_.IsLive(node) || !seen_.Insert(node)) continue;
    if (const std::optional<std::size_t> hash = HashOf(node)) hashes_.insert(*hash);
    const std::string& name = live_.ClassName(node);
    const bool wraps = name.starts_with("java.lang.String") || name == "java.util.Optional" ||
                       name.starts_with("java.util.concurrent.atomic.") || name == "java.math.BigInteger" ||
                       name.starts_with("java.nio.Heap");
    if (!wraps && !IsArrayName(name) && live_.RoleOf(live_.ClassOf(node)) == Role::kPlain) continue;
    live_.ForEachEdge(node, [&](Node to, Edge /*edge*/) { waiting.push_back(to); });
  }
}

std::optional<std::size_t> Secrets::HashOf(Node array) const {
  const std::optional<ArrayView> view = live_.Array(array);
  // The helper may have given up all but an array's start.
  const std::string_view start = view ? view->bytes().substr(0, 2 * kMaxNameLength) : "";
  if (start.find_first_not_of('\0') == std::string_view::npos) return std::nullopt;
  return std::hash<std::string_view>()(start) + view->length;
}

bool Secrets::IsCopy(Node array) const {
  const std::optional<std::size_t> hash = HashOf(array);
  return hash && hashes_.contains(*hash);
}

std::string Secrets::Mask(Node string, std::string_view text) const {
  return IsCopy(live_.Follow(string, "value")) ? std::string(kMasked) : WithoutCredentials(text);
}

NodeSet Secrets::Arrays() const {
  constexpr std::size_t kLongestJudged = 1 << 16;
  NodeSet arrays = live_.NewSet();
  std::vector<bool> matters;
  for (const ClassInfo& info : live_.classes)
    matters.push_back(info.name == "java.lang.String" ||
                      (IsArrayName(info.name) && PackageOf(info.name).empty()));
  Pacer pacer(live_.supervisor);
  live_.InstancesOf(matters).ForEach([&](Node node) {
    pacer.Step();
    if (const std::optional<std::string> text = TextIn(live_, node, kLongestJudged)) {
      if (WithoutCredentials(*text) != *text) arrays.Insert(live_.Follow(node, "value"));
    } else if (IsCopy(node)) {
      arrays.Insert(node);
    }
  });
  return arrays;
}

}  // namespace heapcensus
