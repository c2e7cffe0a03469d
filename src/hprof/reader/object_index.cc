#include "hprof/reader/object_index.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "base/failure.h"

namespace heapcensus::hprof {

class ObjectIndex::Builder {
 public:
  Builder(const Outline& outline, Supervisor& supervisor, const Progress& progress)
      : outline_(outline), supervisor_(supervisor), progress_(progress) {}

  void Run(IndexPart& part) {
    if (outline_.file.size() > kOffsetMask)
      throw Failure(StatusCode::kOverBudget, "it is over 1 TiB long, which is the limit");
    MarkAll();
    // The hprof agent of JDK 5 to 8 writes serial numbers, and not addresses.
    if (all_bits_ % 8 != 0) {
      shift_ = 0;
      MarkAll();
    }
    const std::uint64_t count = CountAll();
    part.Put<std::uint64_t>(kFigures, std::array<std::uint64_t, 2>{shift_, id_bits_});
    part.Put<std::uint64_t>(kChunkKeys, chunk_keys_);
    part.Put<Word>(kWords, {words_.begin(), words_.size()});
    words_ = {};
    std::ranges::sort(items_, {}, &ItemHead::offset);
    part.Put<ItemHead>(kItems, items_);
    const std::span<Offset> offsets = part.Allocate<Offset>(kOffsets, count + 2);
    Locate(ObjectIndex(part), offsets, count == marked_);
  }

 private:
  struct alignas(64) Worker {
    std::vector<std::uint64_t> ids;
    std::vector<ItemHead> items;
    NumberTable<> classes_met;
    std::uint64_t id_bits = 0;
  };

  template <class Visit>
  void ForEachItem(Supervisor& threads, double part_before, Visit visit) {
    ForEachJob(threads, outline_.heap.size(), [&](std::size_t job, unsigned worker) {
      const Stretch stretch = outline_.heap[job];
      std::uint64_t items = 0;
      for (Cursor cursor(outline_.file.substr(0, stretch.end), stretch.begin, outline_.id_bytes);
           cursor.left() > 0;) {
        if (items++ % 8192 == 0) {
          supervisor_.Poll();
          if (worker == 0)
            progress_("Reading", part_before + static_cast<double>(cursor.offset()) /
                                                   static_cast<double>(outline_.file.size()) / 3);
        }
        __builtin_prefetch(outline_.file.data() + cursor.offset() + 1024);
        visit(ReadItem(cursor), worker);
      }
    });
  }

  void MarkAll() {
    chunks_ = {};
    chunk_keys_.clear();
    words_ = {};
    items_.clear();
    marked_ = 0;
    std::deque<Worker> workers(supervisor_.Threads());
    ForEachItem(supervisor_, 0, [&](const ItemHead& item, unsigned index) {
      Worker& worker = workers[index];
      const std::uint64_t use = item.class_id * 2 + (item.tag == kObjectArray ? 1 : 0);
      if (item.tag == kClass || !item.is_object()) {
        worker.items.push_back(item);
      } else if (item.tag != kPrimitiveArray &&
                 (worker.classes_met.Find(use) == NumberTable<>::kAbsent || item.class_id >> 63 != 0)) {
        if (item.class_id >> 63 == 0) worker.classes_met.Set(use, 0);
        worker.items.push_back(item);
      }
      if (!item.is_object() || item.id == 0) return;
      if (item.tag != kClass) worker.id_bits |= item.id;
      worker.ids.push_back(item.id);
      if (worker.ids.size() == 2048) Mark(worker.ids);
    });
    for (Worker& worker : workers) {
      Mark(worker.ids);
      id_bits_ |= worker.id_bits;
      items_.insert(items_.end(), worker.items.begin(), worker.items.end());
    }
  }

  void Mark(std::vector<std::uint64_t>& ids) {
    const std::lock_guard lock(mutex_);
    std::uint64_t key = ~std::uint64_t{0};
    std::uint32_t chunk = 0;
    for (const std::uint64_t id : ids) {
      all_bits_ |= id;
      const std::uint64_t place = id >> shift_;
      if (std::exchange(key, place / kChunkPlaces) != place / kChunkPlaces) chunk = ChunkFor(key);
      words_[chunk * kChunkWords + place % kChunkPlaces / 64].bits |= std::uint64_t{1} << (place % 64);
    }
    marked_ += ids.size();
    ids.clear();
  }

  std::uint32_t ChunkFor(std::uint64_t key) {
    if (chunks_.Find(key) == NumberTable<>::kAbsent) {
      chunks_.Set(key, static_cast<std::uint32_t>(chunk_keys_.size()));
      chunk_keys_.push_back(key);
      for (std::size_t word = 0; word < kChunkWords; ++word) words_.push_back({});
    }
    return chunks_.Find(key);
  }

  std::uint64_t CountAll() {
    std::vector<std::uint64_t> keys = chunk_keys_;
    std::ranges::sort(keys);
    std::uint64_t count = 0;
    for (const std::uint64_t key : keys) {
      for (Word& word : std::span(&words_[chunks_.Find(key) * kChunkWords], kChunkWords)) {
        word.before = static_cast<std::uint32_t>(count);
        count += CountBits(word.bits);
      }
    }
    if ((count + 2) >> 32 != 0)
      throw Failure(StatusCode::kOverBudget, "it has over 2^32 objects, which is the limit");
    supervisor_.NotePeakMemory();
    return count;
  }

  /// An object may be in the file twice, and a class as an instance too. The order then matters, so one
  /// thread does the work.
  void Locate(const ObjectIndex& index, std::span<Offset> offsets, bool are_distinct) {
    Supervisor alone;
    ForEachItem(are_distinct ? supervisor_ : alone, 1.0 / 3, [&](const ItemHead& item, unsigned /*worker*/) {
      if (!item.is_object() || item.id == 0) return;
      const Node node = index.Find(item.id);
      if (are_distinct || index.OffsetOf(node) == 0 || item.tag == kClass)
        std::memcpy(offsets[node].data(), &item.offset, sizeof(Offset));
    });
  }

  const Outline& outline_;
  Supervisor& supervisor_;
  const Progress& progress_;
  unsigned shift_ = 3;
  std::uint64_t id_bits_ = 0;
  std::vector<ItemHead> items_;
  std::mutex mutex_;  // For the rest.
  std::uint64_t all_bits_ = 0;
  std::uint64_t marked_ = 0;
  NumberTable<> chunks_;
  std::vector<std::uint64_t> chunk_keys_;
  MappedVector<Word> words_;
};

void ObjectIndex::Build(const Outline& outline, Supervisor& supervisor, const Progress& progress,
                        IndexPart& part) {
  Builder(outline, supervisor, progress).Run(part);
}

ObjectIndex::ObjectIndex(const IndexPart& part)
    : shift_(static_cast<unsigned>(part.Table<std::uint64_t>(kFigures)[0])),
      id_bits_(part.Table<std::uint64_t>(kFigures)[1]),
      words_(part.Table<Word>(kWords)),
      offsets_(part.Table<Offset>(kOffsets)),
      items_(part.Table<ItemHead>(kItems)) {
  std::uint32_t number = 0;
  for (const std::uint64_t key : part.Table<std::uint64_t>(kChunkKeys)) chunks_.Set(key, number++);
}

}  // namespace heapcensus::hprof
