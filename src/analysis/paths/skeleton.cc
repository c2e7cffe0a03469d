#include "analysis/paths/skeleton.h"

#include <algorithm>
#include <utility>

namespace heapcensus {

Skeleton::Index Skeleton::Prune(Index first_waiting) {
  std::vector<Index> moved(first_waiting, kNoJoint);
  for (Index at = size(); at-- > 0;) {
    const Joint& joint = joints_[at];
    if (at < first_waiting && !joint.kept && moved[at] == kNoJoint) continue;
    if (at < first_waiting) moved[at] = 0;
    if (joint.parent < first_waiting) moved[joint.parent] = 0;
  }
  Index end = 0;
  const auto keep = [&](Index at, Index gap) {
    Joint& joint = joints_[end++] = joints_[at];
    if (joint.parent != kNoJoint)
      joint.parent = joint.parent < first_waiting ? moved[joint.parent] : joint.parent - gap;
  };
  for (Index at = 0; at < first_waiting; ++at) {
    if (moved[at] == kNoJoint) continue;
    moved[at] = end;
    keep(at, 0);
  }
  const Index new_first = end;
  for (Index at = first_waiting; at < size(); ++at) keep(at, first_waiting - new_first);
  joints_.truncate(end);
  return new_first;
}

void Skeleton::IndexNodes() {
  *this = Copy();  // Gives back the room of the queue.
  for (Index at = 0; at < size(); ++at) {
    if (joints_[at].role != Role::kStackOwner) by_node_.push_back(at);
  }
  std::ranges::sort(by_node_, {}, [&](Index at) { return joints_[at].node; });
}

Skeleton Skeleton::Copy() const {
  Skeleton copy;
  copy.joints_ = MappedVector<Joint>(joints_.size());
  std::ranges::copy(joints_, copy.joints_.begin());
  copy.by_node_ = by_node_;
  copy.samples = samples;
  return copy;
}

Skeleton::Index Skeleton::Find(Node node) const {
  const auto found = std::ranges::lower_bound(by_node_, node, {}, [&](Index at) { return joints_[at].node; });
  return found != by_node_.end() && joints_[*found].node == node ? *found : kNoJoint;
}

}  // namespace heapcensus
