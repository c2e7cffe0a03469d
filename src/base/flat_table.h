#pragma once

#include <cstdint>
#include <utility>

#include "base/mapped_memory.h"

namespace heapcensus {

/// The slots of a hash table with open addressing, for lookups that come with every object. A slot of zero
/// bytes is free, and one slot must always be. Its user says what a slot holds, so a key that is stored
/// elsewhere need not be stored here.
template <class Slot>
class FlatTable {
 public:
  explicit FlatTable(std::size_t slots = 1024, Pages pages = Pages::kSparse)
      : slots_(slots, pages), pages_(pages) {}

  std::size_t size() const { return slots_.size(); }

  /// Where the search for that hash starts.
  Slot& Home(std::uint64_t hash) const {
    const auto place =
        static_cast<std::size_t>(__extension__(unsigned __int128)(hash * 0x9e3779b97f4a7c15) * size() >> 64);
    return const_cast<Slot&>(slots_[place]);
  }

  /// The first slot from there on that `ends` the search, which a free one must.
  template <class Ends>
  Slot& Probe(std::uint64_t hash, Ends ends) const {
    Slot* slot = &Home(hash);
    while (!ends(*slot)) slot = slot + 1 == slots_.end() ? &Home(0) : slot + 1;
    return *slot;
  }

  /// For a table that grows, after a free slot has been filled. It doubles when it is half full.
  template <class HashOf>
  void Added(HashOf hash_of) {
    if (++count_ <= size() / 2) return;
    for (const Slot& slot : std::exchange(slots_, MappedVector<Slot>(2 * size(), pages_))) {
      if (slot != Slot{}) Probe(hash_of(slot), [](const Slot& each) { return each == Slot{}; }) = slot;
    }
  }

 private:
  MappedVector<Slot> slots_;
  Pages pages_;
  std::size_t count_ = 0;
};

/// A number for each of some 64-bit keys. Keys that differ only in their `kNearBits` lie side by side.
template <unsigned kNearBits = 0>
class NumberTable {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  std::uint32_t Find(std::uint64_t key) const { return SlotOf(key).number_after - 1; }
  void Prefetch(std::uint64_t key) const { __builtin_prefetch(&slots_.Home(key >> kNearBits)); }

  /// For a key that is absent.
  void Set(std::uint64_t key, std::uint32_t number) {
    SlotOf(key) = {key, number + 1};
    slots_.Added([](const Slot& slot) { return slot.key >> kNearBits; });
  }

 private:
  struct Slot {
    std::uint64_t key;
    std::uint32_t number_after;
    bool operator==(const Slot&) const = default;
  };

  Slot& SlotOf(std::uint64_t key) const {
    return slots_.Probe(key >> kNearBits,
                        [&](const Slot& slot) { return slot.key == key || slot.number_after == 0; });
  }

  FlatTable<Slot> slots_{256, Pages::kDense};
};

/// Of a few 32-bit words.
std::uint64_t HashOfWords(const auto& words) {
  std::uint64_t hash = 0;
  for (const std::uint32_t word : words) hash = (hash + word + 1) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

}  // namespace heapcensus
