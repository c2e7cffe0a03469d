#include "analysis/dominators/retainer_tree.h"

#include <algorithm>

namespace heapcensus {
namespace {

constexpr unsigned kMaxDepth = 60;
constexpr std::uint64_t kSmallestShownPart = 1000;

}  // namespace

RetainerTree::RetainerTree(Limits limits) : limits_(limits) {
  index_.Number({kTop, 0, 0, kMerged});
  groups_.push_back({});
}

RetainerTree::Id RetainerTree::Place(Id above, const Member& member) {
  if (above != kTop && !IsFlat(above) && TypeOf(above) == member.type) return above;
  const Id parent_id = IsFlat(above) ? Parent(above) : above;
  const Group parent = groups_[parent_id];
  const bool flat = IsFlat(above) || parent.depth >= kMaxDepth ||
                    (!member.is_large && parent.depth_below_large >= limits_.depth);
  const std::uint32_t own_number =
      member.is_large
          ? large_numbers_.try_emplace(member.node, kFlat + 1 + large_numbers_.size()).first->second
          : kMerged;
  const Id id = flat ? index_.Number({parent_id, 0, member.class_name, kFlat})
                     : index_.Number({parent_id, member.link, member.type, own_number});
  if (id < groups_.size()) return id;
  groups_.push_back({{},
                     {},
                     member.node,
                     member.class_name,
                     static_cast<std::uint8_t>(parent.depth + 1),
                     static_cast<std::uint8_t>(member.is_large ? 0 : parent.depth_below_large + 1),
                     member.is_class,
                     member.is_loader,
                     member.is_thread,
                     member.is_large && !flat});
  if (id >= limits_.groups && !member.is_large) throw Full();
  return id;
}

void RetainerTree::Finish(bool whole) {
  // A group comes after its parent.
  for (Id id = index_.size() - 1; id != kTop; --id) {
    groups_[id].retained += groups_[id].own;
    groups_[Parent(id)].retained += groups_[id].retained;
  }
  for (Id id = kTop + 1; id < index_.size(); ++id) {
    if (whole || groups_[id].retained.bytes * kSmallestShownPart >= groups_[kTop].retained.bytes)
      children_[Parent(id)].push_back(id);
  }
  for (auto& [parent, children] : children_) {
    std::ranges::stable_sort(children, std::greater(), [&](Id id) { return groups_[id].retained.bytes; });
  }
}

std::span<const RetainerTree::Id> RetainerTree::Children(Id id) const {
  const auto found = children_.find(id);
  return found == children_.end() ? std::span<const Id>() : found->second;
}

std::span<const Node> RetainerTree::Samples(Id id) const {
  const auto found = samples_.find(id);
  return found == samples_.end() ? std::span<const Node>(&groups_[id].first, 1) : found->second;
}

std::pair<std::map<Label, Tally>, std::uint64_t> RetainerTree::Contents(Id top) const {
  std::vector<bool> inside(index_.size());
  std::map<Label, Tally> by_class;
  std::uint64_t loaders = 0;
  for (Id id = top; id < index_.size(); ++id) {
    if (id != top && !inside[Parent(id)]) continue;
    inside[id] = true;
    by_class[groups_[id].class_name] += groups_[id].own;
    if (groups_[id].is_loader) loaders += groups_[id].own.count;
  }
  return {by_class, loaders};
}

}  // namespace heapcensus
