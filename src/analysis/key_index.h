#pragma once

#include <array>
#include <cstdint>

#include "base/flat_table.h"

namespace heapcensus {

/// Numbers keys of four words from 0, in the order in which they turn up. About 28 bytes a key.
class KeyIndex {
 public:
  using Key = std::array<std::uint32_t, 4>;

  /// A new key gets the number `size()`.
  std::uint32_t Number(const Key& key) {
    std::uint32_t& slot = slots_.Probe(
        HashOfWords(key), [&](std::uint32_t each) { return each == 0 || keys_[each - 1] == key; });
    if (slot != 0) return slot - 1;
    keys_.push_back(key);
    slot = size();
    slots_.Added([&](std::uint32_t each) { return HashOfWords(keys_[each - 1]); });
    return size() - 1;
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }
  const Key& operator[](std::uint32_t number) const { return keys_[number]; }

 private:
  MappedVector<Key> keys_;
  FlatTable<std::uint32_t> slots_;
};

}  // namespace heapcensus
