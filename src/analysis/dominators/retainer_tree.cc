#include "analysis/dominators/retainer_tree.h"

#include <algorithm>

namespace heapcensus {
namespace {

constexpr unsigned kMaxDepth = 60;
constexpr std::uint64_t kSmallestShownPart = 1000;

template <class T>
std::span<const T> Listed(const std::map<RetainerTree::Id, std::vector<T>>& lists, RetainerTree::Id id) {
  const auto found = lists.find(id);
  return found == lists.end() ? std::span<const T>() : found->second;
}

}  // namespace

RetainerTree::RetainerTree(Limits limits) : limits_(limits) {
  index_.Number({kTop, 0, 0, kMerged});
  groups_.push_back({});
}

RetainerTree::Id RetainerTree::Add(Id above, const Member& member) {
  Id id = above;
  if (above == kTop || IsFlat(above) || Type(above) != member.type) {
    const Id parent_id = IsFlat(above) ? Parent(above) : above;
    const Group parent = groups_[parent_id];
    const bool flat = IsFlat(above) || parent.depth >= kMaxDepth ||
                      (!member.is_large && parent.depth_below_large >= limits_.depth);
    id = flat ? index_.Number({parent_id, 0, member.class_name, kFlat})
              : index_.Number({parent_id, member.field, member.type,
                               member.is_large ? kFlat + index_.size() : kMerged});
    if (id == groups_.size()) {
      if (id >= limits_.groups) throw Full();
      groups_.push_back({{},
                         {},
                         member.class_name,
                         static_cast<std::uint8_t>(parent.depth + 1),
                         static_cast<std::uint8_t>(member.is_large ? 0 : parent.depth_below_large + 1),
                         member.is_class,
                         member.is_loader,
                         member.is_thread,
                         member.is_local});
    }
  }
  groups_[id].own.Add(member.bytes);
  return id;
}

void RetainerTree::Finish() {
  // A group comes after its parent.
  for (Id id = index_.size() - 1; id != kTop; --id) {
    groups_[id].retained += groups_[id].own;
    groups_[Parent(id)].retained += groups_[id].retained;
  }
  for (Id id = kTop + 1; id < index_.size(); ++id) {
    if (groups_[id].retained.bytes * kSmallestShownPart >= groups_[kTop].retained.bytes) {
      children_[Parent(id)].push_back(id);
    }
  }
  for (auto& [parent, children] : children_) {
    std::stable_sort(children.begin(), children.end(),
                     [&](Id a, Id b) { return groups_[a].retained.bytes > groups_[b].retained.bytes; });
  }
}

std::span<const RetainerTree::Id> RetainerTree::Children(Id id) const { return Listed(children_, id); }
std::span<const Node> RetainerTree::Samples(Id id) const { return Listed(samples_, id); }

std::pair<std::map<Label, Tally>, std::uint64_t> RetainerTree::Contents(const std::vector<Id>& ids) const {
  std::vector<bool> inside(index_.size());
  for (const Id id : ids) inside[id] = true;
  std::map<Label, Tally> by_class;
  std::uint64_t loaders = 0;
  for (Id id = kTop + 1; id < index_.size(); ++id) {
    if (!inside[id] && !inside[Parent(id)]) continue;
    inside[id] = true;
    by_class[groups_[id].class_name] += groups_[id].own;
    if (groups_[id].is_loader) loaders += groups_[id].own.count;
  }
  return {by_class, loaders};
}

Retainer RetainerTree::Export(Id id, const Labels& labels) const {
  const Group& group = groups_[id];
  Retainer node{IsFlat(id) ? "(further down)" : labels[Field(id)],
                labels[Type(id)],
                group.own.count,
                group.retained.bytes,
                {}};
  if (id == kTop) node = {"", "all live objects", group.retained.count, group.retained.bytes, {}};
  for (const Id child : Children(id)) node.children.push_back(Export(child, labels));
  return node;
}

}  // namespace heapcensus
