#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/waste/waste.h"

namespace heapcensus {

/// The sums of a search for waste.
class WasteLedger {
 public:
  struct Place {
    std::uint32_t field;
    ClassId id;
    ClassId inside;
    bool is_in_collection;

    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  };

  class Account {
   public:
    std::uint64_t examined = 0;

    void Add(WasteKind kind, const WasteTally& one);
    const WasteTally& Of(WasteKind kind) const { return tallies_.at(SlotOf(kind)); }
    /// For a string that is a copy.
    void Vote(std::uint64_t hash, Node string);
    /// A string for each of the values with most votes, as far as a few counters can tell.
    std::vector<Node> Favourites() const;

   private:
    friend class WasteLedger;
    struct Candidate {
      std::uint64_t hash;
      Node string;
      std::uint64_t votes;
    };

    /// No class is wasteful in more than two ways.
    static std::size_t SlotOf(WasteKind kind) {
      return kind == WasteKind::kOversizedCollections || kind == WasteKind::kSparseArrays ? 1 : 0;
    }

    std::array<WasteTally, 2> tallies_;
    std::array<WasteKind, 2> kinds_{};
    std::vector<Candidate> candidates_;
  };

  struct Finding {
    Place place;
    const Account* account;
    WasteKind kind;
  };

  Account& At(const Place& place) {
    auto*& recent = recent_[(place.field * 31 + place.id) % recent_.size()];
    if (recent == nullptr || recent->first != place) recent = &*accounts_.try_emplace(place).first;
    return recent->second;
  }
  /// Most bytes first.
  std::vector<Finding> Ranked() const;

 private:
  std::map<Place, Account> accounts_;
  std::array<std::pair<const Place, Account>*, 1024> recent_{};
};

}  // namespace heapcensus
