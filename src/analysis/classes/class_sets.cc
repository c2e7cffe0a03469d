#include "analysis/classes/class_sets.h"

#include <algorithm>
#include <iterator>

namespace heapcensus {
namespace {

// A set's place in the index and in the caller's tallies, counted against the capacity.
constexpr std::size_t kWordsPerSet = 8;

}  // namespace

ClassSets::ClassSets(ClassId first, ClassId last, std::size_t capacity)
    : first_(first), last_(last), capacity_(capacity), memos_(std::size_t{1} << kMemoBits), index_(1024) {
  for (Id id = 0; id <= kEmpty + 1; ++id) starts_.push_back(0);
}

ClassSets::Id ClassSets::Compute(Operation operation, Id a, std::uint32_t b) {
  const bool with_one_class = operation == Operation::kAdd || operation == Operation::kRemove;
  if (with_one_class && (b < first_ || b >= last_)) return a;
  const std::span<const ClassId> left = Members(a);
  const std::span<const ClassId> right = with_one_class ? std::span<const ClassId>(&b, 1) : Members(b);
  scratch_.clear();
  if (operation == Operation::kIntersect) {
    std::set_intersection(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(scratch_));
  } else if (operation == Operation::kRemove) {
    std::set_difference(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(scratch_));
  } else {
    std::set_union(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(scratch_));
  }
  return scratch_.size() == left.size() ? a : Intern(scratch_);
}

ClassSets::Id ClassSets::Intern(std::span<const ClassId> members) {
  if (members.empty()) return kEmpty;
  Id& slot = SlotFor(members);
  if (slot != 0) return slot;
  if (members_.size() + members.size() + limit() * kWordsPerSet > capacity_) throw Full();

  const Id added = slot = limit();
  for (const ClassId member : members) members_.push_back(member);
  starts_.push_back(static_cast<std::uint32_t>(members_.size()));
  if (limit() > index_.size() / 2) {
    index_ = MappedVector<Id>(index_.size() * 2);
    for (Id id = kEmpty + 1; id < limit(); ++id) SlotFor(Members(id)) = id;
  }
  return added;
}

ClassSets::Id& ClassSets::SlotFor(std::span<const ClassId> members) {
  std::uint64_t hash = 0;
  for (const ClassId member : members) hash = (hash + member + 1) * 0x9e3779b97f4a7c15;
  for (std::size_t at = hash >> 32;; ++at) {
    Id& slot = index_[at & (index_.size() - 1)];
    const std::span<const ClassId> stored = Members(slot);
    if (slot == 0 || std::equal(stored.begin(), stored.end(), members.begin(), members.end())) return slot;
  }
}

}  // namespace heapcensus
