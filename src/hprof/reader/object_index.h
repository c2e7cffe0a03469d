#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "base/flat_table.h"
#include "base/mapped_memory.h"
#include "graph/node_set.h"
#include "hprof/reader/index_store.h"
#include "hprof/reader/records.h"

namespace heapcensus::hprof {

/// Numbers a dump's objects in the order of their identifiers, and finds each in the file. That takes 5 bytes
/// an object, and a bit and a half for each place in the heap where one could start.
class ObjectIndex {
 public:
  /// Reads the whole heap twice, on all threads. Throws a Failure, or CutShort where the outline is wrong.
  static void Build(const Outline& outline, Supervisor& supervisor, const Progress& progress,
                    IndexPart& part);

  explicit ObjectIndex(const IndexPart& part);

  Node size() const { return offsets_.size() - 2; }
  /// In the file's order: the roots, the classes, and among others each class's first instance and array.
  std::span<const ItemHead> items() const { return items_; }
  /// The low bits that are 0 in all objects' identifiers, but for those of classes.
  unsigned alignment_shift() const { return static_cast<unsigned>(std::countr_zero(id_bits_ | 256)); }

  /// kNoNode for null, and for an object that the dump lacks.
  Node Find(std::uint64_t id) const {
    const std::uint64_t place = id >> shift_;
    const std::uint32_t chunk = chunks_.Find(place / kChunkPlaces);
    if (chunk == NumberTable<>::kAbsent || place << shift_ != id) [[unlikely]]
      return kNoNode;
    const Word& word = words_[chunk * kChunkWords + place % kChunkPlaces / 64];
    const std::uint64_t bit = std::uint64_t{1} << (place % 64);
    return (word.bits & bit) == 0 ? kNoNode : word.before + CountBits(word.bits & (bit - 1));
  }

  std::uint64_t OffsetOf(Node node) const {
    std::uint64_t offset = 0;
    std::memcpy(&offset, offsets_[node].data(), sizeof offset);  // There are spare ones at the end.
    return offset & kOffsetMask;
  }

 private:
  static constexpr std::size_t kChunkWords = 64;
  static constexpr std::size_t kChunkPlaces = kChunkWords * 64;
  static constexpr std::uint64_t kOffsetMask = (std::uint64_t{1} << 40) - 1;

  struct [[gnu::packed]] Word {
    std::uint64_t bits;
    std::uint32_t before;
  };

  using Offset = std::array<char, 5>;
  enum TableNumber : std::uint8_t { kFigures, kChunkKeys, kWords, kOffsets, kItems };
  class Builder;

  unsigned shift_ = 3;
  std::uint64_t id_bits_ = 0;
  NumberTable<> chunks_;
  std::span<const Word> words_;
  std::span<const Offset> offsets_;
  std::span<const ItemHead> items_;
};

}  // namespace heapcensus::hprof
