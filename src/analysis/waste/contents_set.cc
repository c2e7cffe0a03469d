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
  std::size_t slot = hash % slots_.size();
  for (std::size_t tried = 0; tried < slots_.size() && slots_[slot] != hash; ++tried) {
    if (slots_[slot] == 0) {
      slots_[slot] = hash;
      return false;
    }
    if (++slot == slots_.size()) slot = 0;
  }
  return slots_[slot] == hash;
}

bool ContentsSet::NextShare() {
  if (++share_ == shares_) return false;
  std::ranges::fill(slots_, 0);
  return true;
}

}  // namespace heapcensus
