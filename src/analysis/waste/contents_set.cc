#include "analysis/waste/contents_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace heapcensus {
namespace {

// A table is at most three quarters full. The extra slots allow for shares that come out unequal.
constexpr std::uint64_t kBytesPerContents = 11;
constexpr std::uint64_t kExtraSlots = 4096;
constexpr std::uint64_t kLeastRoom = 1 << 20;

}  // namespace

ContentsSet::ContentsSet(std::uint64_t most, std::uint64_t room_bytes)
    : shares_(most * kBytesPerContents / std::max(room_bytes, kLeastRoom) + 1),
      slots_(most * kBytesPerContents / shares_ / sizeof(std::uint64_t) + kExtraSlots, Pages::kDense) {}

std::uint64_t ContentsSet::HashOf(std::string_view bytes, std::uint64_t kind) {
  return std::max<std::uint64_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), kind), 1);
}

bool ContentsSet::IsCopy(std::uint64_t hash) {
  if ((hash >> 40) * shares_ >> 24 != share_) return false;
  std::uint64_t& slot = slots_.Probe(hash, [&](std::uint64_t each) { return each == 0 || each == hash; });
  if (slot == hash) return true;
  if (++count_ < slots_.size()) slot = hash;
  return false;
}

bool ContentsSet::NextShare() {
  if (++share_ == shares_) return false;
  slots_ = FlatTable<std::uint64_t>(slots_.size(), Pages::kDense);
  count_ = 0;
  return true;
}

}  // namespace heapcensus
