#pragma once

#include <jni.h>

#include <array>
#include <cstdint>
#include <vector>

#include "base/flat_table.h"

namespace heapcensus {

/// Stands in for the JVM's tag map, which is far slower, while objects do not move.
class AddressTable {
 public:
  /// The tag of the object at `address`: 0 until it is assigned. Valid until the next call.
  std::uint32_t& TagAt(std::uintptr_t address) {
    const std::uintptr_t key = KeyOf(address);
    Entry& recent = recent_[key % recent_.size()];
    if (recent.key != key) recent = FindOrAdd(key);
    return blocks_[recent.block][address % kBlockBytes / 8];
  }

  void PrefetchIndex(std::uintptr_t address) const { index_.Prefetch(KeyOf(address)); }

 private:
  // Neighbours in the heap are visited together, so they share a block, and one search serves them all.
  static constexpr std::size_t kBlockBytes = 256;
  using Block = std::array<std::uint32_t, kBlockBytes / 8>;

  struct Entry {
    std::uintptr_t key;  // 0 where the entry is free.
    std::size_t block;
  };

  static std::uintptr_t KeyOf(std::uintptr_t address) { return address / kBlockBytes + 1; }

  Entry FindOrAdd(std::uintptr_t key) {
    if (const std::uint32_t block = index_.Find(key); block != NumberTable<>::kAbsent) return {key, block};
    index_.Set(key, static_cast<std::uint32_t>(blocks_.size()));
    blocks_.push_back({});
    return {key, blocks_.size() - 1};
  }

  MappedVector<Block> blocks_;
  NumberTable<2> index_;
  std::vector<Entry> recent_ = std::vector<Entry>(4096);
};

}  // namespace heapcensus
