#include "wording/tree_text.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/paths/route.h"
#include "base/text.h"
#include "wording/route_text.h"

namespace heapcensus {
namespace {

using GroupId = RetainerTree::Id;
using Reference = std::pair<std::string, ReferenceKind>;

constexpr std::uint64_t kSmallestNodePart = 1000;

class TreeBuilder {
 public:
  /// If it `folds`, what a collection holds stands right below it.
  TreeBuilder(const RetainerTree& tree, const LiveHeap& live, std::uint64_t total_bytes, bool folds)
      : tree_(tree),
        live_(live),
        labels_(live.labels),
        least_bytes_(total_bytes / kSmallestNodePart),
        folds_(folds) {}

  /// The node for some groups that read the same.
  Retainer NodeOf(const std::vector<GroupId>& groups, const Reference& field) const {
    Retainer node{field.first, TextOf(HopTo(groups[0]).type), 0, 0, {}, field.second};
    if (groups[0] != RetainerTree::kTop) node.id = IdText(live_.IdOf(tree_[groups[0]].first));
    Alike alike;
    for (const GroupId id : groups) {
      node.count += tree_[id].own.count;
      node.bytes += tree_[id].retained.bytes;
      std::vector<Hop> hops{HopTo(id)};
      AddChildren(id, groups.size() > 1, hops, alike);
    }
    for (const auto& [key, children] : alike) {
      std::uint64_t bytes = 0;
      for (const GroupId child : children) bytes += tree_[child].retained.bytes;
      if (bytes >= least_bytes_) node.children.push_back(NodeOf(children, std::get<0>(key)));
    }
    std::ranges::stable_sort(node.children, std::greater(), &Retainer::bytes);
    return node;
  }

 private:
  using Alike = std::map<std::tuple<Reference, Label, GroupId>, std::vector<GroupId>>;

  Hop HopTo(GroupId id) const { return {labels_.links[tree_.LinkOf(id)], labels_.types[tree_.TypeOf(id)]}; }

  void AddChildren(GroupId id, bool merges, std::vector<Hop>& hops, Alike& alike) const {
    constexpr std::array kEntries{"", "", "(keys)", "(values)", "(elements)"};
    for (const GroupId child : tree_.Children(id)) {
      const Hop hop = hops.emplace_back(HopTo(child));
      const Place place = folds_ ? PlacesOf(hops).back() : Place::kOutside;
      if (place == Place::kInner && !tree_.Children(child).empty()) {
        AddChildren(child, true, hops, alike);
      } else if (place != Place::kInner) {
        Reference field{tree_.IsFlat(child) ? "(further down)" : kEntries.at(static_cast<std::size_t>(place)),
                        ReferenceKind::kOther};
        if (field.first.empty()) field = {TextOf(hop.link), KindOf(hop.link)};
        // A cache's segments are large enough to be groups of their own, but nobody thinks of them apart.
        alike[{field, tree_.TypeOf(child), merges || hop.type.role == Role::kPart ? 0 : child}].push_back(
            child);
      }
      hops.pop_back();
    }
  }

  const RetainerTree& tree_;
  const LiveHeap& live_;
  const Labels& labels_;
  std::uint64_t least_bytes_;
  bool folds_;
};

}  // namespace

Retainer RetainersOf(const RetainerTree& tree, const LiveHeap& live, bool folds) {
  const Tally all = tree[RetainerTree::kTop].retained;
  return {"", "all live objects", all.count, all.bytes,
          TreeBuilder(tree, live, all.bytes, folds).NodeOf({RetainerTree::kTop}, {}).children};
}

Retainer RetainersBelow(const RetainerTree& tree, const LiveHeap& live,
                        const std::set<std::string>& class_names, const std::string& name, bool folds) {
  std::vector<GroupId> topmost;
  std::uint64_t bytes = 0;
  for (std::vector<GroupId> waiting{RetainerTree::kTop}; !waiting.empty();) {
    const GroupId id = waiting.back();
    waiting.pop_back();
    if (id != RetainerTree::kTop && class_names.contains(live.labels.types[tree[id].class_name].name)) {
      topmost.push_back(id);
      bytes += tree[id].retained.bytes;
    } else {
      waiting.insert(waiting.end(), tree.Children(id).begin(), tree.Children(id).end());
    }
  }
  Retainer top = topmost.empty() ? Retainer{} : TreeBuilder(tree, live, bytes, folds).NodeOf(topmost, {});
  top.name = name;
  return top;
}

void Prune(Retainer& node, std::uint32_t depth, std::uint32_t top) {
  if (depth == 0 || top != 0)
    node.children.resize(depth == 0 ? 0 : std::min<std::size_t>(node.children.size(), top));
  for (Retainer& child : node.children) Prune(child, depth - 1, top);
}

}  // namespace heapcensus
