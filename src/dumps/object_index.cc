#include "dumps/object_index.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/failure.h"

namespace heapcensus::dumps {
namespace {

template <class Visit>
void ForEachItem(const Outline& outline, const Progress& progress, double part_before, Visit visit) {
  std::uint64_t items = 0;
  for (const Stretch& stretch : outline.heap) {
    for (Cursor cursor = outline.At(stretch.begin); cursor.offset() < stretch.end;) {
      if (items++ % 65536 == 0)
        progress("Reading", part_before + static_cast<double>(cursor.offset()) /
                                              static_cast<double>(outline.file.size()) / 3);
      if (!visit(ReadItem(cursor))) return;
    }
  }
}

}  // namespace

ObjectIndex::ObjectIndex(const Outline& outline, const Progress& progress,
                         const std::function<void(const ItemHead&)>& on_item) {
  if (outline.file.size() > kOffsetMask)
    throw Failure(StatusCode::kOverBudget, "it is over 1 TiB long, which is the limit");
  // The hprof agent of JDK 5 to 8 writes serial numbers, and not addresses.
  while (!MarkAll(outline, progress)) shift_ = 0;
  offsets_ = MappedVector<std::array<char, 5>>(CountAll() + 1, Pages::kDense);
  ForEachItem(outline, progress, 2.0 / 3, [&](const ItemHead& item) {
    on_item(item);
    if (!item.is_object() || item.id == 0) return true;
    // A class may be in the file as an instance too.
    const Node node = Find(item.id);
    if (OffsetOf(node) == 0 || item.tag == hprof::kClass)
      std::memcpy(offsets_[node].data(), &item.offset, sizeof offsets_[node]);
    return true;
  });
}

bool ObjectIndex::MarkAll(const Outline& outline, const Progress& progress) {
  const std::uint64_t most_chunks = 65536 + outline.file.size() / 1024;
  chunks_ = {};
  chunk_keys_.clear();
  words_ = {};
  bool fits = true;
  ForEachItem(outline, progress, 1.0 / 3, [&](const ItemHead& item) {
    if (!item.is_object() || item.id == 0) return true;
    const std::uint64_t place = item.id >> shift_;
    if (place << shift_ != item.id) return fits = false;
    if (item.tag != hprof::kClass) id_bits_ |= item.id;
    if (chunks_.Find(place / kChunkPlaces) == IdTable::kAbsent) {
      if (chunk_keys_.size() == most_chunks)
        Damaged(item.offset, "its objects lie further apart than in any heap");
      chunks_.Set(place / kChunkPlaces, static_cast<std::uint32_t>(chunk_keys_.size()));
      chunk_keys_.push_back(place / kChunkPlaces);
      for (std::size_t word = 0; word < kChunkWords; ++word) words_.push_back({});
    }
    words_[chunks_.Find(place / kChunkPlaces) * kChunkWords + place % kChunkPlaces / 64].bits |=
        std::uint64_t{1} << (place % 64);
    return true;
  });
  return fits;
}

std::uint64_t ObjectIndex::CountAll() {
  std::ranges::sort(chunk_keys_);
  std::uint64_t count = 0;
  for (const std::uint64_t key : std::exchange(chunk_keys_, {})) {
    for (Word& word : std::span(&words_[chunks_.Find(key) * kChunkWords], kChunkWords)) {
      word.before = static_cast<std::uint32_t>(count);
      count += CountBits(word.bits);
    }
  }
  if (count >> 32 != 0)
    throw Failure(StatusCode::kOverBudget, "it has over 2^32 objects, which is the limit");
  return count;
}

}  // namespace heapcensus::dumps
