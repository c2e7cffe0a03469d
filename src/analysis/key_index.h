#pragma once

#include <array>
#include <cstdint>

#include "base/mapped_memory.h"

namespace heapcensus {

/// Numbers keys of four words from 0, in the order in which they turn up. About 28 bytes a key.
class KeyIndex {
 public:
  using Key = std::array<std::uint32_t, 4>;

  /// A new key gets the number `size()`.
  std::uint32_t Number(const Key& key) {
    std::uint32_t& slot = SlotFor(key);
    if (slot != 0) return slot - 1;
    keys_.push_back(key);
    slot = size();
    if (size() > slots_.size() / 2) {
      slots_ = MappedVector<std::uint32_t>(slots_.size() * 2);
      for (std::uint32_t number = 0; number < size(); ++number) SlotFor(keys_[number]) = number + 1;
    }
    return size() - 1;
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }
  const Key& operator[](std::uint32_t number) const { return keys_[number]; }

 private:
  std::uint32_t& SlotFor(const Key& key) {
    std::uint64_t hash = 0;
    for (const std::uint32_t word : key) hash = (hash + word + 1) * 0x9e3779b97f4a7c15;
    for (std::size_t at = hash >> 32;; ++at) {
      std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
      if (slot == 0 || keys_[slot - 1] == key) return slot;
    }
  }

  MappedVector<Key> keys_;
  MappedVector<std::uint32_t> slots_{1024};
};

}  // namespace heapcensus
