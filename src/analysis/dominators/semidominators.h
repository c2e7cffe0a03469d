#pragma once

#include <cstdint>

#include "analysis/supervisor.h"
#include "base/mapped_memory.h"

namespace heapcensus {

/// Immediate dominators by the SEMI-NCA method, for the shared objects alone.
///
/// An object with one referrer is dominated by it, and its semidominator is that referrer too. So a
/// reference from `u` to a shared `v` matters in two ways only: through the nearest common ancestor of the
/// two in the search, which is known on the spot, and through the shared objects above `u`, for which the
/// nearest, its head, can stand. Shared objects have indexes in the order of the search; 0 is above the
/// roots. Numbers are those of all objects in that order, since a dominator need not be shared.
class Semidominators {
 public:
  Semidominators() { Add(0, 0, 0); }

  /// The search has entered a shared object. Returns its index.
  std::uint32_t Add(std::uint32_t number, std::uint32_t parent_number, std::uint32_t parent_head) {
    objects_.push_back({number, parent_number, parent_number, parent_head, 0});
    return static_cast<std::uint32_t>(objects_.size() - 1);
  }

  std::uint32_t Number(std::uint32_t index) const { return objects_[index].number; }
  bool IsSettled(std::uint32_t index) const { return objects_[index].semi == 0; }

  /// Another reference leads to `index`, from the tree of `head`.
  void AddReference(std::uint32_t index, std::uint32_t head, std::uint32_t common_ancestor_number);

  /// For each index, the number of its immediate dominator.
  MappedVector<std::uint32_t> Solve(Supervisor& supervisor);

 private:
  struct Shared {
    std::uint32_t number;
    std::uint32_t semi;
    std::uint32_t above;       // The number of its parent in the search; in the end, of its dominator.
    std::uint32_t above_head;  // The head of that object.
    std::uint32_t last_link;   // Plus one.
  };
  struct Link {
    std::uint32_t head;
    std::uint32_t previous;
  };

  void FindSemidominators(Pacer& pacer);
  void FindDominators(Pacer& pacer);

  MappedVector<Shared> objects_;
  MappedVector<Link> links_;
};

}  // namespace heapcensus
