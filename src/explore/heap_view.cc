#include "explore/heap_view.h"

#include <charconv>
#include <set>

#include "analysis/objects/collections.h"
#include "analysis/paths/skeleton_routes.h"
#include "base/text.h"
#include "request/class_pattern.h"
#include "wording/route_text.h"

namespace heapcensus::explore {

std::optional<std::uint64_t> ParseId(std::string_view text) {
  if (!text.starts_with("0x") && !text.starts_with("0X")) return std::nullopt;
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), id, 16);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(id) : std::nullopt;
}

HeapView::HeapView(hprof::Dump& file, bool with_unrooted, const Request& request, Host& host,
                   const hprof::Progress& progress)
    : dump(file, with_unrooted, host, progress), contents(live, request.values) {
  if (contents.shows_values() && !request.secrets) dump.HideSecrets();
}

Node HeapView::Find(std::string_view id) const {
  const std::optional<std::uint64_t> number = ParseId(id);
  return number ? Find(*number) : kNoNode;
}

std::vector<ClassId> HeapView::ClassesNamed(std::string_view name) const {
  if (const std::span<const ClassId> exact = live.Namesakes(name); !exact.empty())
    return {exact.begin(), exact.end()};
  const ClassPattern pattern(name);
  std::vector<std::string_view> all;
  std::set<std::string> matched;
  std::set<std::string> in_use;
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    if (!pattern.Matches(all.emplace_back(live.classes[id].name))) continue;
    matched.insert(live.classes[id].name);
    if (live.marks.by_class[id].count > 0) in_use.insert(live.classes[id].name);
  }
  if (!in_use.empty()) matched = in_use;
  if (matched.size() == 1) return ClassesNamed(*matched.begin());
  std::vector<std::string> near =
      matched.empty() ? pattern.Nearest(all) : std::vector(matched.begin(), matched.end());
  near.resize(std::min<std::size_t>(near.size(), 5));
  if (!matched.empty())
    throw Failure(StatusCode::kBadRequest, "'{}' could be {}; give the whole name", name,
                  fmt::join(near, " or "));
  throw Failure(StatusCode::kUnknownClass, "this dump has no class '{}'{}", name,
                near.empty() ? "" : fmt::format(" (did you mean {}?)", fmt::join(near, " or ")));
}

std::string HeapView::IdOf(Node node) const { return IdText(live.IdOf(node)); }

std::string HeapView::TypeOf(Node node) const {
  return live.IsClassObject(node) ? heapcensus::TextOf(live.labels.types[live.TypeLabel(node)])
                                  : live.ClassName(node);
}

std::optional<std::uint64_t> HeapView::SizeOf(Node node) const {
  if (const std::optional<ArrayView> array = live.Array(node)) return array->length;
  return CountEntries(live, node);
}

std::string HeapView::ReferenceText(Node from, Edge edge, Node to) const {
  const Link& link = live.labels.links[live.EdgeLabel(from, edge, to)];
  return (link.kind == LinkKind::kField ? "." : "") + heapcensus::TextOf(link);
}

std::vector<Node> HeapView::Threads() const {
  std::set<Node> threads;
  for (const Root& root : live.Roots()) {
    if (root.kind == RootKind::kThread) threads.insert(root.node);
  }
  for (const SideEdges::Entry& local : live.Stacks()) {
    if (live.IsLive(local.from)) threads.insert(local.from);
  }
  return {threads.begin(), threads.end()};
}

RootPath HeapView::PathTo(Node node) { return PathOf(UsualRoute(live, dump.Tree().PathsTo({node}), {node})); }

void HeapView::WarnIfEntriesLack(Node collection, std::uint64_t found) {
  const std::optional<std::uint64_t> size = SizeOf(collection);
  if (size ? found >= *size : found > 0) return;
  warnings.insert(
      fmt::format("not all entries of a {} may be listed: nulls are left out, and so is what lies in fields "
                  "that are not known; inspect shows its fields",
                  live.ClassName(collection)));
}

}  // namespace heapcensus::explore
