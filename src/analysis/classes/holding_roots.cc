#include "analysis/classes/holding_roots.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

namespace heapcensus {

std::vector<HoldingRoot> RootsHolding(std::span<const Root> roots, const SideEdges& stacks,
                                      const std::function<bool(Node)>& is_live,
                                      const std::function<bool(Node)>& held,
                                      const std::function<std::string(Node)>& thread_name) {
  constexpr std::size_t kMaxThreadsNamed =
      100;  // A million virtual threads may each have a name of their own.
  std::map<std::pair<Origin, std::string>, std::vector<Node>> groups;
  std::map<Node, std::uint64_t> held_by_thread;
  for (const SideEdges::Entry& entry : stacks) {
    if (is_live(entry.from) && held(entry.to)) ++held_by_thread[entry.from];
  }
  std::vector<std::pair<Node, std::uint64_t>> threads(held_by_thread.begin(), held_by_thread.end());
  std::ranges::stable_sort(threads, [](auto& a, auto& b) { return a.second > b.second; });
  for (std::size_t i = 0; i < threads.size(); ++i) {
    std::vector<Node>& group =
        groups[{{Origin::Kind::kStack}, i < kMaxThreadsNamed ? thread_name(threads[i].first) : ""}];
    stacks.ForEachFrom(threads[i].first, [&](Node to, Edge /*edge*/) {
      if (held(to)) group.push_back(to);
    });
  }
  for (const Root& root : roots) {
    if (held(root.node)) groups[{{Origin::Kind::kRoot, root.kind}, ""}].push_back(root.node);
  }
  std::vector<HoldingRoot> rows;
  for (auto& [key, nodes] : groups) {
    std::ranges::sort(nodes);
    rows.push_back({key.first, key.second,
                    static_cast<std::uint64_t>(std::unique(nodes.begin(), nodes.end()) - nodes.begin())});
  }
  std::ranges::stable_sort(rows, std::greater(), &HoldingRoot::count);
  return rows;
}

}  // namespace heapcensus
