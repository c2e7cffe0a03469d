#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "base/mapped_memory.h"
#include "dumps/id_table.h"
#include "dumps/records.h"
#include "graph/node_set.h"

namespace heapcensus::dumps {

/// Numbers a dump's objects in the order of their identifiers, and finds each in the file. That takes 5 bytes
/// an object, and a bit and a half for each place in the heap where one could start.
class ObjectIndex {
 public:
  /// `on_item` sees every item once.
  ObjectIndex(const Outline& outline, const Progress& progress,
              const std::function<void(const ItemHead&)>& on_item);

  Node size() const { return offsets_.size() - 1; }
  /// The low bits that are 0 in all objects' identifiers, but for those of classes.
  unsigned alignment_shift() const { return static_cast<unsigned>(std::countr_zero(id_bits_ | 256)); }

  /// kNoNode for null, and for an object that the dump lacks.
  Node Find(std::uint64_t id) const {
    const std::uint64_t place = id >> shift_;
    const std::uint32_t chunk = chunks_.Find(place / kChunkPlaces);
    if (chunk == IdTable::kAbsent || place << shift_ != id) [[unlikely]]
      return kNoNode;
    const Word& word = words_[chunk * kChunkWords + place % kChunkPlaces / 64];
    const std::uint64_t bit = std::uint64_t{1} << (place % 64);
    return (word.bits & bit) == 0 ? kNoNode : word.before + CountBits(word.bits & (bit - 1));
  }

  std::uint64_t OffsetOf(Node node) const {
    std::uint64_t offset = 0;
    std::memcpy(&offset, offsets_[node].data(), sizeof offset);  // There is a spare one at the end.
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

  /// False if an identifier has more low bits than `shift_` leaves.
  bool MarkAll(const Outline& outline, const Progress& progress);
  std::uint64_t CountAll();

  unsigned shift_ = 3;
  std::uint64_t id_bits_ = 0;
  IdTable chunks_;
  std::vector<std::uint64_t> chunk_keys_;
  MappedVector<Word> words_;
  MappedVector<std::array<char, 5>> offsets_;
};

}  // namespace heapcensus::dumps
