#pragma once

#include <jni.h>

#include <array>
#include <cstdint>
#include <vector>

#include "base/mapped_memory.h"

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

  void PrefetchIndex(std::uintptr_t address) const {
    __builtin_prefetch(&index_[Start(KeyOf(address)) & (index_.size() - 1)]);
  }

 private:
  // Neighbours in the heap are visited together, so they share a block, and one search serves them all.
  static constexpr std::size_t kBlockBytes = 256;
  using Block = std::array<std::uint32_t, kBlockBytes / 8>;

  struct Entry {
    std::uintptr_t key;  // 0 where the entry is free.
    std::size_t block;
  };

  static std::uintptr_t KeyOf(std::uintptr_t address) { return address / kBlockBytes + 1; }
  static std::size_t Start(std::uintptr_t key) {
    return ((key / 4) * 0x9e3779b97f4a7c15 >> 28) * 4 + key % 4;
  }

  Entry FindOrAdd(std::uintptr_t key) {
    if (blocks_.size() >= index_.size() / 2) Grow();
    Entry& entry = Find(key);
    if (entry.key == 0) {
      entry = {key, blocks_.size()};
      blocks_.push_back({});
    }
    return entry;
  }

  Entry& Find(std::uintptr_t key) {
    for (std::size_t at = Start(key);; ++at) {
      Entry& entry = index_[at & (index_.size() - 1)];
      if (entry.key == key || entry.key == 0) return entry;
    }
  }

  void Grow() {
    MappedVector<Entry> old(index_.size() * 2, Pages::kDense);
    std::swap(old, index_);
    for (const Entry& entry : old) {
      if (entry.key != 0) Find(entry.key) = entry;
    }
  }

  MappedVector<Block> blocks_;
  MappedVector<Entry> index_{4096};
  std::vector<Entry> recent_ = std::vector<Entry>(4096);
};

}  // namespace heapcensus
