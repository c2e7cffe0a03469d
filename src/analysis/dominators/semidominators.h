#pragma once

#include <cstdint>

#include "analysis/supervisor.h"
#include "base/mapped_memory.h"

namespace heapcensus {

/// An object's place among all objects, in the order in which the depth-first search enters them. 0 is above
/// the roots.
enum class Preorder : std::uint32_t {};

/// The same among the shared objects alone.
enum class SharedIndex : std::uint32_t {};

constexpr std::uint32_t Raw(SharedIndex index) { return static_cast<std::uint32_t>(index); }
constexpr SharedIndex Next(SharedIndex index) { return SharedIndex{Raw(index) + 1}; }
constexpr Preorder Next(Preorder number) { return Preorder{static_cast<std::uint32_t>(number) + 1}; }

/// Immediate dominators for the shared objects alone, by the SEMI-NCA method: L. Georgiadis, R. E. Tarjan and
/// R. F. Werneck, "Finding Dominators in Practice", Journal of Graph Algorithms and Applications 10(1), 2006.
///
/// An object with one referrer is dominated by it, and needs no entry. So a reference from `u` to a shared
/// `v` matters in two ways only: through the nearest common ancestor of the two in the search, which is known
/// on the spot, and through the shared objects above `u`, for which the nearest, its head, can stand.
///
///     root → a → b → v      The search enters a, b and v, and then c. Only v is shared, so only it is added.
///            ↓       ↑      At c → v, their common ancestor is a, which becomes v's semidominator in place
///            c ──────┘      of its parent b. Nothing lowers that, so a dominates v.
class Semidominators {
 public:
  Semidominators() { Add({}, {}, {}); }

  /// The search has entered a shared object.
  SharedIndex Add(Preorder number, Preorder parent, SharedIndex parent_head) {
    objects_.push_back({number, parent, parent, parent_head, 0});
    return SharedIndex{static_cast<std::uint32_t>(objects_.size() - 1)};
  }

  Preorder Number(SharedIndex index) const { return objects_[Raw(index)].number; }

  /// Only what is above the roots dominates it, whatever else refers to it.
  bool IsSettled(SharedIndex index) const { return objects_[Raw(index)].semi == Preorder{}; }

  /// Another reference leads to `index`, from the tree of `head`.
  void AddReference(SharedIndex index, SharedIndex head, Preorder common_ancestor);

  /// By SharedIndex, each one's immediate dominator.
  MappedVector<Preorder> Solve(Supervisor& supervisor);

 private:
  struct Shared {
    Preorder number;
    Preorder semi;
    Preorder above;                // Its parent in the search; in the end, its dominator.
    SharedIndex above_head;        // The head of that object.
    std::uint32_t last_reference;  // Plus one.
  };

  struct Reference {
    SharedIndex head;
    std::uint32_t previous;
  };

  void FindSemidominators(Pacer& pacer);
  void FindDominators(Pacer& pacer);

  MappedVector<Shared> objects_;
  MappedVector<Reference> references_;
};

}  // namespace heapcensus
