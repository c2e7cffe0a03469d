#include "analysis/classes/level_tally.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "graph/side_edges.h"

namespace heapcensus {
namespace {

constexpr std::array kRootKindNames{"thread", "jni_global", "boot_loader", "monitor", "jvm"};

// A million virtual threads may each have a name of their own.
constexpr std::size_t kMaxThreadsNamed = 100;

std::uint64_t References(const ReferrerRow& row) {
  std::uint64_t sum = 0;
  for (const FieldUse& field : row.fields) sum += field.references;
  return sum;
}

std::uint64_t CountDistinct(std::vector<Node>& nodes) {
  std::sort(nodes.begin(), nodes.end());
  return static_cast<std::uint64_t>(std::unique(nodes.begin(), nodes.end()) - nodes.begin());
}

}  // namespace

ReferrerLevel LevelTally::Finish(const std::vector<ClassInfo>& classes, std::uint32_t top,
                                 const FieldNamer& namer) const {
  ReferrerLevel level;
  for (ClassId id = 0; id < classes_.size(); ++id) {
    const ByClass& tally = classes_[id];
    if (tally.objects.count == 0) continue;
    // By name, since a subclass may declare a field that its superclass has too.
    std::map<std::string, std::uint64_t> by_name;
    for (const Use& use : tally.uses) {
      const std::string prefix = use.edge.kind == EdgeKind::kStaticField ? "static " : "";
      by_name[use.edge.kind == EdgeKind::kElement ? "[]" : prefix + namer(use.example, use.edge)] +=
          use.references;
    }
    ReferrerRow row{classes[id].name, classes[id].loader, tally.objects.count, tally.objects.bytes, {}};
    for (const auto& [name, references] : by_name) row.fields.push_back({name, references});
    std::stable_sort(row.fields.begin(), row.fields.end(),
                     [](const FieldUse& a, const FieldUse& b) { return a.references > b.references; });
    level.rows.push_back(std::move(row));
  }
  // One array with a million references matters more than two objects with one each.
  std::sort(level.rows.begin(), level.rows.end(), [](const ReferrerRow& a, const ReferrerRow& b) {
    return std::forward_as_tuple(References(b), b.bytes, a.name, a.loader) <
           std::forward_as_tuple(References(a), a.bytes, b.name, b.loader);
  });
  for (; top != 0 && level.rows.size() > top; level.rows.pop_back()) {
    ++level.rest.classes;
    level.rest.count += level.rows.back().count;
    level.rest.bytes += level.rows.back().bytes;
  }
  return level;
}

std::string_view NameOf(RootKind kind) { return kRootKindNames.at(static_cast<std::size_t>(kind)); }

std::vector<RootRow> RootsHolding(std::span<const Root> roots, const SideEdges& stacks,
                                  const std::function<bool(Node)>& is_live,
                                  const std::function<bool(Node)>& held,
                                  const std::function<std::string(Node)>& thread_name) {
  std::map<std::pair<std::string, std::string>, std::vector<Node>> groups;
  std::map<Node, std::uint64_t> held_by_thread;
  for (const SideEdges::Entry& entry : stacks) {
    if (is_live(entry.from) && held(entry.to)) ++held_by_thread[entry.from];
  }
  std::vector<std::pair<Node, std::uint64_t>> threads(held_by_thread.begin(), held_by_thread.end());
  std::stable_sort(threads.begin(), threads.end(), [](auto& a, auto& b) { return a.second > b.second; });
  for (std::size_t i = 0; i < threads.size(); ++i) {
    std::string name = i < kMaxThreadsNamed ? thread_name(threads[i].first) : "";
    std::vector<Node>& group = groups[{"stack", std::move(name)}];
    stacks.ForEachFrom(threads[i].first, [&](Node to, Edge /*edge*/) {
      if (held(to)) group.push_back(to);
    });
  }
  for (const Root& root : roots) {
    if (held(root.node)) groups[{std::string(NameOf(root.kind)), ""}].push_back(root.node);
  }

  std::vector<RootRow> rows;
  rows.reserve(groups.size());
  for (auto& [key, nodes] : groups) rows.push_back({key.first, key.second, CountDistinct(nodes)});
  std::stable_sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.count > b.count; });
  return rows;
}

}  // namespace heapcensus
