#include "hotspot/heap_scan.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "hotspot/spaces.h"

namespace heapcensus::hotspot {
namespace {

class Scanner {
 public:
  explicit Scanner(const HeapReader& heap) : heap_(heap), loaded_(heap.metadata().AllKlasses()) {
    std::sort(loaded_.begin(), loaded_.end());
    // A class without instances counts 0, and is no unknown class.
    for (const Address klass : loaded_) {
      if (heap.metadata().Mirror(klass) != 0) heap.Number(klass);
    }
  }

  /// Returns the address after the object.
  Address Count(Address address) {
    const Address klass = heap_.KlassInHeader(address);
    Recent& recent = recent_[(klass >> 6) % recent_.size()];
    if (recent.klass != klass) recent = {klass, IsLoaded(klass)};
    const HeapReader::Object object = heap_.Read(heap_.NodeAt(address));
    if (object.class_id >= tallies_.size()) tallies_.resize(heap_.ClassCount());
    if (recent.is_loaded) tallies_[object.class_id].Add(object.bytes);
    return address + object.bytes;
  }

  std::vector<Tally> TakeTallies() {
    tallies_.resize(heap_.ClassCount());
    return std::move(tallies_);
  }

 private:
  struct Recent {
    Address klass = ~Address{0};
    bool is_loaded = false;
  };

  /// The JVM's archive has objects of classes that are not loaded yet. Its own histogram leaves them out.
  bool IsLoaded(Address klass) {
    if (std::binary_search(loaded_.begin(), loaded_.end(), klass)) return true;
    if (!dormant_.contains(klass) && !heap_.metadata().IsDormant(klass)) Mismatch("its heap has gaps");
    dormant_.insert(klass);
    return false;
  }

  const HeapReader& heap_;
  std::vector<Address> loaded_;
  std::unordered_set<Address> dormant_;
  std::vector<Recent> recent_ = std::vector<Recent>(4093);
  std::vector<Tally> tallies_;
};

/// `kept` has the starts of small objects, in ascending order.
void ReleaseAllBut(const std::vector<Address>& kept, Range range) {
  constexpr Address kKeptBytes = 4096;
  for (auto at = std::lower_bound(kept.begin(), kept.end(), range.begin - kKeptBytes);
       at != kept.end() && *at < range.end; ++at) {
    ReleasePages({range.begin, *at});
    range.begin = std::max(range.begin, *at + kKeptBytes);
  }
  ReleasePages(range);
}

}  // namespace

std::vector<Tally> ScanHeap(const HeapReader& heap, const std::vector<Range>& used,
                            const std::vector<Range>& unused, Supervisor& supervisor) {
  constexpr Address kStride = 4 << 20;
  constexpr Address kPrefetchBytes = 1024;
  Scanner scanner(heap);
  const std::vector<Address> kept = heap.ObjectsThatNameLoaders();
  auto gap = unused.begin();
  Address at = 0;
  for (const Range& range : used) {
    // A huge object may have led into this range, or past it.
    at = std::max(at, range.begin);
    while (at < range.end) {
      while (gap != unused.end() && gap->begin < at) ++gap;
      if (gap != unused.end() && gap->begin == at) {
        at = (gap++)->end;
        continue;
      }
      const Address start = at;
      const Address gap_begin = gap == unused.end() ? range.end : gap->begin;
      const Address stop = std::min({range.end, gap_begin, at + kStride});
      while (at < stop) {
        __builtin_prefetch(Pointer(at + kPrefetchBytes));
        at = scanner.Count(at);
      }
      if (gap != unused.end() && at > gap_begin)
        Mismatch("an object lies in an allocation buffer's free part");
      ReleaseAllBut(kept, {start, at});
      supervisor.Poll();
    }
  }
  return scanner.TakeTallies();
}

}  // namespace heapcensus::hotspot
