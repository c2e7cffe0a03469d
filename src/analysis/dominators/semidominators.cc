#include "analysis/dominators/semidominators.h"

#include <algorithm>
#include <limits>

#include "base/failure.h"

namespace heapcensus {

void Semidominators::AddReference(std::uint32_t index, std::uint32_t head,
                                  std::uint32_t common_ancestor_number) {
  Shared& object = objects_[index];
  object.semi = std::min(object.semi, common_ancestor_number);
  if (head <= index || object.semi == 0) return;
  if (object.last_link != 0 && links_[object.last_link - 1].head == head) return;
  if (links_.size() == std::numeric_limits<std::uint32_t>::max()) {
    throw Failure(StatusCode::kOverBudget,
                  "dominators are limited to 2^32 references between shared objects");
  }
  links_.push_back({head, object.last_link});
  object.last_link = static_cast<std::uint32_t>(links_.size());
}

void Semidominators::FindSemidominators(Pacer& pacer) {
  struct Shortcut {
    std::uint32_t ancestor;
    std::uint32_t least_semi;  // From here up to, but not with, the ancestor.
  };
  MappedVector<Shortcut> shortcuts(objects_.size(), Pages::kDense);
  MappedVector<std::uint32_t> path;
  for (auto index = static_cast<std::uint32_t>(objects_.size() - 1); index > 0; --index) {
    Shared& object = objects_[index];
    for (std::uint32_t link = object.last_link; link != 0; link = links_[link - 1].previous) {
      pacer.Step();
      std::uint32_t at = links_[link - 1].head;
      for (; shortcuts[at].ancestor > index; at = shortcuts[at].ancestor) path.push_back(at);
      while (!path.empty()) {
        const Shortcut above = shortcuts[at];
        at = path.pop_back();
        shortcuts[at] = {above.ancestor, std::min(above.least_semi, shortcuts[at].least_semi)};
      }
      object.semi = std::min(object.semi, shortcuts[at].least_semi);
    }
    shortcuts[index] = {object.above_head, object.semi};
  }
}

/// Climbs with skew-binary jumps, since a long list would make a climb step by step quadratic.
void Semidominators::FindDominators(Pacer& pacer) {
  struct Jump {
    std::uint32_t to;
    std::uint32_t depth;
  };
  MappedVector<Jump> jumps(objects_.size(), Pages::kDense);
  for (std::uint32_t index = 1; index < objects_.size(); ++index) {
    pacer.Step();
    Shared& object = objects_[index];
    while (Number(object.above_head) > object.semi) {
      const std::uint32_t far = jumps[object.above_head].to;
      const Shared& passed = objects_[Number(far) > object.semi ? far : object.above_head];
      object.above = passed.above;
      object.above_head = passed.above_head;
    }
    object.above = std::min(object.above, object.semi);
    const Jump parent = jumps[object.above_head];
    const Jump next = jumps[parent.to];
    const bool doubles = parent.depth - next.depth == next.depth - jumps[next.to].depth;
    jumps[index] = {doubles ? next.to : object.above_head, parent.depth + 1};
  }
}

MappedVector<std::uint32_t> Semidominators::Solve(Supervisor& supervisor) {
  Pacer pacer(supervisor);
  FindSemidominators(pacer);
  links_ = {};
  FindDominators(pacer);
  MappedVector<std::uint32_t> dominators(objects_.size(), Pages::kDense);
  for (std::size_t index = 0; index < objects_.size(); ++index) dominators[index] = objects_[index].above;
  supervisor.NotePeakMemory();
  return dominators;
}

}  // namespace heapcensus
