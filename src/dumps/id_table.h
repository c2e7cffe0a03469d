#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace heapcensus::dumps {

/// Numbers for identifiers, for lookups that come with every object. Identifier 0 has none.
class IdTable {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  std::uint32_t Find(std::uint64_t id) const { return slots_[PlaceOf(id)].number; }

  void Set(std::uint64_t id, std::uint32_t number) {
    if (++count_ > slots_.size() / 2) {
      --shift_;
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (slot.number != kAbsent) slots_[PlaceOf(slot.id)] = slot;
      }
    }
    slots_[PlaceOf(id)] = {id, number};
  }

 private:
  struct Slot {
    std::uint64_t id = 0;
    std::uint32_t number = kAbsent;
  };

  std::size_t PlaceOf(std::uint64_t id) const {
    std::size_t at = id * 0x9e3779b97f4a7c15 >> shift_;
    while (slots_[at].id != id && slots_[at].number != kAbsent) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  unsigned shift_ = 64 - 8;
  std::size_t count_ = 0;
};

}  // namespace heapcensus::dumps
