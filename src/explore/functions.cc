#include "base/java_names.h"
#include "base/text.h"
#include "explore/relations.h"
#include "report/phrases.h"

namespace heapcensus::explore {
namespace {

/// Follows all but the last field of `customer.address.city`. A field that is not there gives no spec.
std::pair<Node, Contents::Field> FieldAt(HeapView& view, Node node, std::string_view path) {
  Contents::Field field;
  for (const std::string_view name : Split(path, '.')) {
    if (field.spec != nullptr && (node = view.live.Follow(node, field.spec)) == kNoNode) return {};
    const ClassId described = view.live.IsClassObject(node) ? view.live.Described(node) : LiveHeap::kNoClass;
    const ClassLayout& layout =
        view.live.LayoutOf(described != LiveHeap::kNoClass ? described : view.live.ClassOf(node));
    const std::vector<FieldSpec>& specs = described != LiveHeap::kNoClass ? layout.statics : layout.fields;
    const auto spec = std::ranges::find(specs, name, &FieldSpec::name);
    if (spec == specs.end()) return {};
    field = view.contents.FieldOf(layout, *spec);
  }
  return {node, field};
}

Cell StaticField(HeapView& view, Node /*object*/, std::string_view name) {
  for (const ClassId id : view.ClassesNamed(PackageOf(name))) {
    if (!view.live.IsLive(view.live.ClassObject(id))) continue;
    const auto [node, field] = FieldAt(view, view.live.ClassObject(id), ShortName(name));
    if (field.spec != nullptr) return view.contents.Of(node, field);
  }
  throw Failure(StatusCode::kBadRequest, "there is no static field {}; inspect lists those of a class", name);
}

Cell PathText(HeapView& view, Node node, std::string_view /*text*/) {
  std::string text;
  for (const PathLine& line : LinesOf(view.PathTo(node)))
    text += fmt::format("{}{} -> {}", text.empty() ? "" : " ", line.reference, line.name);
  return text;
}

// NOLINTBEGIN(readability-named-parameter): a row reads better without the names that it has no use for.
constexpr std::array kFunctions{
    Function{"field", true, true,
             [](HeapView& view, Node object, std::string_view path) {
               const auto [node, field] = FieldAt(view, object, path);
               return view.contents.Of(node, field);
             }},
    Function{"ref", true, true,
             [](HeapView& view, Node object, std::string_view path) {
               const auto [node, field] = FieldAt(view, object, path);
               return IdCell(view, view.live.Follow(node, field.spec));
             }},
    Function{"static", false, true, StaticField},
    Function{"class_of", true, false,
             [](HeapView& view, Node node, std::string_view) { return Cell{view.live.ClassName(node)}; }},
    Function{"value_of", true, false,
             [](HeapView& view, Node node, std::string_view) {
               return view.contents.HasValue(node) ? view.contents.Of(node) : view.contents.TextOfArray(node);
             }},
    Function{"size_of", true, false,
             [](HeapView& view, Node node, std::string_view) {
               const std::optional<std::uint64_t> size = view.SizeOf(node);
               return size ? CountCell(*size) : Cell{};
             }},
    Function{"bytes_of", true, false,
             [](HeapView& view, Node node, std::string_view) { return CountCell(view.live.BytesOf(node)); }},
    Function{"retained_bytes_of", true, false,
             [](HeapView& view, Node node, std::string_view) {
               return CountCell(view.dump.Tree().RetainedBy(node));
             }},
    Function{"dominator_of", true, false,
             [](HeapView& view, Node node, std::string_view) {
               return IdCell(view, view.dump.Tree().DominatorOf(node));
             }},
    Function{"path_of", true, false, PathText},
};
// NOLINTEND(readability-named-parameter)

}  // namespace

std::span<const Function> Functions() { return kFunctions; }

}  // namespace heapcensus::explore
