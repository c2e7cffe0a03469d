#pragma once

#include <deque>
#include <map>
#include <string>

#include "analysis/supervisor.h"
#include "analysis/traversal/work_list.h"
#include "native/account.h"

namespace heapcensus::native {

/// Gives each of malloc's blocks to the owner with the nearest credible pointers to it.
///
/// To trust every word would not do, since memory that was never cleared is full of old pointers. So the
/// search spreads from all owners at once, and takes the pointers in the order of their credit: those of
/// Java's fields; those of variables and of small blocks; those of large blocks; those of stacks; and last
/// those that lead to the middle of a block. A block keeps the first owner that it gets.
class BlockOwners {
 public:
  enum class Kind { kJava, kCleaner, kLibrary, kJvm, kNone };
  using Id = std::uint16_t;

  struct Owner {
    Kind kind;
    std::string name;
    Tally blocks = {};
    std::uint64_t resident_bytes = 0;
    std::uint64_t heads = 0;  ///< Of a leak, the blocks that lead to all the others.
  };

  /// The account must have its blocks.
  BlockOwners(const Account& account, Supervisor& supervisor);

  /// Beyond some thousands, the owners of one kind share one.
  Id IdOf(Kind kind, const std::string& name);

  /// Whether the number could be the address of a block that has no owner yet.
  bool IsUnowned(Address number) const;
  /// For a number in a Java field. Returns the size of the block if it has become that owner's, else 0.
  std::uint64_t Claim(Address number, Id owner);

  /// After the claims of live objects.
  void Spread();
  /// Whether more has no owner after that than the search may have got wrong. That grows with the JVM's own
  /// blocks.
  bool HasLeak() const;
  static constexpr std::uint64_t kLeastLeak = 8 << 20;

  /// Names what is left by any further claims, else by its C++ type, else by its size. By Id.
  std::vector<Owner> Finish();

 private:
  static constexpr Id kIdMask = 0x3fff;
  static constexpr Id kStartIsHeld = 0x4000;  // Another block points to its start.
  static constexpr Id kIsStale = 0x8000;      // Most of its pointers miss, so only its first words count.

  Id& StateOf(Node slot) const { return const_cast<Id&>(states_[ranks_[slot]]); }
  Range ContentsOf(Node slot) const;
  Range ContentsToRead(Node slot);
  template <class Visit>
  void ForEachHit(Range range, Visit visit) const;
  bool MeansEnd(Address at, Range range) const;
  void Judge();
  void FetchBlock(Node slot) const;
  void FetchTargets(Node slot, bool their_states) const;
  bool Take(Node slot, Id owner);
  void Offer(const Blocks::Hit& hit, Id owner, WorkList& taken);
  void OfferAll(Range range, Id owner, WorkList& taken);
  void OfferRoots(bool of_stacks);
  void Drain(bool interior_too);
  std::string TypeOf(Node slot);

  const Account& account_;
  const Blocks& blocks_;
  const NodeRanks ranks_;
  MappedVector<Id> states_;
  Pacer pacer_;
  Range jvm_library_;
  std::vector<Owner> owners_{{Kind::kNone, ""}};
  std::map<std::pair<Kind, std::string>, Id> ids_;
  const Id jvm_ = IdOf(Kind::kJvm, "HotSpot");
  WorkList work_;
  std::deque<Node> large_;
  std::map<Node, Id> interior_;
  std::map<Address, std::string> types_;
};

}  // namespace heapcensus::native
