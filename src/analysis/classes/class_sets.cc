#include "analysis/classes/class_sets.h"

#include <algorithm>
#include <iterator>

namespace heapcensus {
namespace {

// A set's place in the index and in the caller's tallies, counted against the capacity.
constexpr std::size_t kWordsPerSet = 8;

}  // namespace

ClassSets::ClassSets(std::span<const ClassId> taken, std::size_t capacity)
    : is_taken_(taken.empty() ? 0 : std::ranges::max(taken) + 1),
      capacity_(capacity),
      memos_(std::size_t{1} << kMemoBits) {
  for (const ClassId id : taken) is_taken_[id] = true;
  for (Id id = 0; id <= kEmpty + 1; ++id) starts_.push_back(0);
}

ClassSets::Id ClassSets::Compute(Operation operation, Id a, std::uint32_t b) {
  const bool with_one_class = operation == Operation::kAdd || operation == Operation::kRemove;
  if (with_one_class && (b >= is_taken_.size() || !is_taken_[b])) return a;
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
  Id& slot = index_.Probe(HashOfWords(members),
                          [&](Id id) { return id == 0 || std::ranges::equal(Members(id), members); });
  if (slot != 0) return slot;
  if (members_.size() + members.size() + limit() * kWordsPerSet > capacity_) throw Full();

  const Id added = slot = limit();
  for (const ClassId member : members) members_.push_back(member);
  starts_.push_back(static_cast<std::uint32_t>(members_.size()));
  index_.Added([&](Id id) { return HashOfWords(Members(id)); });
  return added;
}

}  // namespace heapcensus
