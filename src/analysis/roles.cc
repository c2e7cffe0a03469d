#include <algorithm>
#include <numeric>

#include "analysis/live_heap.h"
#include "base/java_names.h"
#include "graph/collection_table.h"

namespace heapcensus {
namespace {

bool HasField(const ClassLayout& layout, std::string_view name) {
  return std::ranges::find(layout.fields, name, &FieldSpec::name) != layout.fields.end();
}

/// A map that extends none of the JDK's is known by the views that it keeps.
bool IsCollection(const ClassLayout& layout) {
  const CollectionSpec* spec = CollectionSpecOf(layout);
  return spec != nullptr ? spec->trait != CollectionSpec::Trait::kBuilder
                         : HasField(layout, "entrySet") && HasField(layout, "keySet");
}

}  // namespace

// Layouts are not kept here, since every class is asked for its role.
Role LiveHeap::FindRole(ClassId id) const {
  const std::string_view name = classes[id].name;
  if (IsArrayName(name) || IsHiddenName(name)) return Role::kPlain;
  const ClassLayout layout = ReadLayout(id);
  if (IsCollection(layout)) return Role::kCollection;
  if (IsOfCollectionLibrary(name)) return IsNamedLikeAPart(name) ? Role::kPart : Role::kCollection;
  if (!IsJdkName(name) && HasShapeOfCollection(id, layout)) return Role::kCollection;
  const bool nested =
      IsNestedName(name) &&
      HasCollectionNamed(name.substr(0, name.rfind('$')), [](std::string_view rest) { return rest.empty(); });
  const bool is_entry =
      HasField(layout, "key") && HasField(layout, "value") && !PackageOf(name).empty() &&
      HasCollectionNamed(PackageOf(name), [](std::string_view rest) { return rest.rfind('.') == 0; });
  const bool is_link = IsNestedName(name) && !IsJdkName(name) &&
                       std::ranges::any_of(Namesakes(name.substr(0, name.rfind('$'))),
                                           [&](ClassId outer) { return RoleOf(outer) == Role::kCollection; });
  return nested || is_entry || is_link ? Role::kPart : Role::kPlain;
}

bool LiveHeap::HasCollectionNamed(std::string_view start, bool (*rest)(std::string_view)) const {
  const auto name_of = [&](ClassId id) { return std::string_view(classes[id].name); };
  Namesakes(start);
  for (auto at = std::ranges::lower_bound(by_name_, start, {}, name_of);
       at != by_name_.end() && name_of(*at).starts_with(start); ++at) {
    if (!rest(name_of(*at).substr(start.size())) || IsArrayName(name_of(*at))) continue;
    if (facts_[*at].role ? facts_[*at].role == Role::kCollection : IsCollection(ReadLayout(*at))) return true;
  }
  return false;
}

std::span<const ClassId> LiveHeap::Namesakes(std::string_view name) const {
  const auto name_of = [&](ClassId id) { return std::string_view(classes[id].name); };
  if (by_name_.empty()) {
    by_name_.resize(classes.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, name_of);
  }
  return {std::ranges::lower_bound(by_name_, name, {}, name_of),
          std::ranges::upper_bound(by_name_, name, {}, name_of)};
}

// A collection counts its entries, and has nothing but the arrays that they lie in, or the ends of a chain of
// its own nodes. Arrays of a particular class, or any other object, make it a part of the program.
bool LiveHeap::HasShapeOfCollection(ClassId id, const ClassLayout& layout) const {
  const Node example = marks.examples[id];
  bool counts = false;
  bool stores = false;
  for (const FieldSpec& field :
       example == kNoNode ? std::span<const FieldSpec>() : std::span(layout.fields)) {
    counts = counts || (field.type == ValueType::kInt &&
                        (IsAmong(kCountFields, field.name) ||
                         IsAmong(std::array{"length", "n", "top", "head", "tail", "used"}, field.name)));
    const Node to = Follow(example, &field);
    if (to == kNoNode) continue;
    const std::string& name = ClassName(to);
    const bool is_node = name.starts_with(layout.lineage[0] + '$') &&
                         (IsAmong(kOnwardFields, field.name) || field.name == "last") &&
                         std::ranges::any_of(LayoutOf(ClassOf(to)).fields, [](const FieldSpec& link) {
                           return link.name == "next" || link.name == "left";
                         });
    const bool is_generic = name == "java.lang.Object[]" || name == "java.lang.Object[][]";
    if (!is_node && !is_generic && !(IsArrayName(name) && PackageOf(name).empty() && IsJdkName(name)))
      return false;
    stores = stores || is_node || is_generic;
  }
  return counts && stores;
}

}  // namespace heapcensus
