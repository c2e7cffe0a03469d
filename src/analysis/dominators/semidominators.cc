#include "analysis/dominators/semidominators.h"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "base/failure.h"

namespace heapcensus {

void Semidominators::AddReference(SharedIndex index, SharedIndex head, Preorder common_ancestor) {
  Shared& object = objects_[Raw(index)];
  object.semi = std::min(object.semi, common_ancestor);
  if (head <= index || IsSettled(index)) return;
  if (object.last_reference != 0 && references_[object.last_reference - 1].head == head) return;
  if (references_.size() == std::numeric_limits<std::uint32_t>::max()) {
    throw Failure(StatusCode::kOverBudget,
                  "dominators are limited to 2^32 references between shared objects");
  }
  references_.push_back({head, object.last_reference});
  object.last_reference = static_cast<std::uint32_t>(references_.size());
}

void Semidominators::FindSemidominators(Pacer& pacer) {
  struct Shortcut {
    SharedIndex ancestor;
    Preorder least_semi;  // From here up to, but not with, the ancestor.
  };
  MappedVector<Shortcut> shortcuts(objects_.size(), Pages::kDense);
  MappedVector<SharedIndex> path;
  for (auto index = static_cast<std::uint32_t>(objects_.size() - 1); index > 0; --index) {
    Shared& object = objects_[index];
    for (std::uint32_t reference = object.last_reference; reference != 0;
         reference = references_[reference - 1].previous) {
      pacer.Step();
      SharedIndex at = references_[reference - 1].head;
      for (; Raw(shortcuts[Raw(at)].ancestor) > index; at = shortcuts[Raw(at)].ancestor) path.push_back(at);
      while (!path.empty()) {
        const Shortcut above = shortcuts[Raw(at)];
        at = path.pop_back();
        shortcuts[Raw(at)] = {above.ancestor, std::min(above.least_semi, shortcuts[Raw(at)].least_semi)};
      }
      object.semi = std::min(object.semi, shortcuts[Raw(at)].least_semi);
    }
    shortcuts[index] = {object.above_head, object.semi};
  }
}

// Climbs with skew-binary jumps, since a long list would make a climb step by step quadratic.
void Semidominators::FindDominators(Pacer& pacer) {
  struct Jump {
    SharedIndex to;
    std::uint32_t depth;
  };
  MappedVector<Jump> jumps(objects_.size(), Pages::kDense);
  for (std::uint32_t index = 1; index < objects_.size(); ++index) {
    pacer.Step();
    Shared& object = objects_[index];
    while (Number(object.above_head) > object.semi) {
      const SharedIndex far = jumps[Raw(object.above_head)].to;
      const Shared& passed = objects_[Raw(Number(far) > object.semi ? far : object.above_head)];
      object.above = passed.above;
      object.above_head = passed.above_head;
    }
    object.above = std::min(object.above, object.semi);
    const Jump parent = jumps[Raw(object.above_head)];
    const Jump next = jumps[Raw(parent.to)];
    const bool doubles = parent.depth - next.depth == next.depth - jumps[Raw(next.to)].depth;
    jumps[index] = {doubles ? next.to : object.above_head, parent.depth + 1};
  }
}

MappedVector<Preorder> Semidominators::Solve(Supervisor& supervisor) {
  Pacer pacer(supervisor);
  FindSemidominators(pacer);
  references_ = {};
  FindDominators(pacer);
  MappedVector<Preorder> dominators(objects_.size(), Pages::kDense);
  for (std::size_t index = 0; index < objects_.size(); ++index) dominators[index] = objects_[index].above;
  supervisor.NotePeakMemory();
  return dominators;
}

}  // namespace heapcensus
