#include "hotspot/heap_scan.h"

#include <algorithm>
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
      if (heap.metadata().IsLoaded(klass)) heap.Number(klass);
    }
  }

  /// Returns the address after the object, or 0 if none that ends by `limit` lies there.
  Address Count(Address address, Address limit) {
    const Address klass = heap_.KlassInHeader(address);
    Recent& recent = recent_[(klass >> 6) % recent_.size()];
    if (recent.klass != klass) recent = {klass, StateOf(klass)};
    if (recent.state == State::kUnknown) return 0;
    const HeapReader::Object object = heap_.ReadDeadStretch(address);
    if (object.bytes == 0 || object.bytes > limit - address) return 0;
    if (object.class_id >= tallies_.size()) tallies_.resize(heap_.ClassCount());
    if (recent.state == State::kLoaded) tallies_[object.class_id].Add(object.bytes);
    return address + object.bytes;
  }

  std::vector<Tally> TakeTallies() {
    tallies_.resize(heap_.ClassCount());
    return std::move(tallies_);
  }

 private:
  /// The JVM's archive has objects of classes that are not loaded yet. Its own histogram leaves them out.
  enum class State { kLoaded, kDormant, kUnknown };

  struct Recent {
    Address klass = ~Address{0};
    State state = State::kUnknown;
  };

  State StateOf(Address klass) const {
    if (std::binary_search(loaded_.begin(), loaded_.end(), klass)) return State::kLoaded;
    return heap_.metadata().IsDormant(klass) ? State::kDormant : State::kUnknown;
  }

  const HeapReader& heap_;
  std::vector<Address> loaded_;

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

Scanned ScanHeap(const HeapReader& heap, const std::vector<Range>& used, const std::vector<Range>& unused,
                 const NodeSet* live, Supervisor& supervisor) {
  constexpr Address kStride = 4 << 20;
  constexpr Address kPrefetchBytes = 1024;
  Scanner scanner(heap);
  const std::vector<Address> kept = heap.ObjectsThatNameLoaders();
  auto gap = unused.begin();
  Address at = 0;
  Address next_live = 0;
  std::uint64_t unreadable = 0;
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
        if (live != nullptr && next_live <= at) {
          const Node next = live->Next(heap.NodeAt(at) + 1);
          next_live = next == kNoNode ? heap.layout().heap.end : heap.AddressOf(next);
        }
        const Address limit = std::min(live != nullptr ? next_live : heap.layout().heap.end,
                                       gap == unused.end() ? heap.layout().heap.end : gap_begin);
        const Address after = scanner.Count(at, limit);
        if (after == 0 && (live == nullptr || live->Contains(heap.NodeAt(at)))) Mismatch("its heap has gaps");
        if (after == 0) unreadable += std::min(limit, range.end) - at;
        at = after != 0 ? after : std::min(limit, range.end);
      }
      ReleaseAllBut(kept, {start, at});
      supervisor.Poll();
    }
  }
  return {scanner.TakeTallies(), unreadable};
}

void ForEachDeadHolder(const HeapReader& heap, const std::vector<Range>& used, const NodeSet& live,
                       const std::function<bool(std::uint64_t)>& is_candidate,
                       const std::function<void(std::uint64_t, const std::string&)>& visit) {
  constexpr Address kFurthestField = 128;
  std::vector<Address> klasses = heap.metadata().AllKlasses();
  std::ranges::sort(klasses);
  const auto look_before = [&](Address slot, Address first) {
    for (Address object = AlignDown(slot - kWord, heap.Model().alignment);
         object >= first && slot - object <= kFurthestField; object -= heap.Model().alignment) {
      const Address klass = heap.KlassInHeader(object);
      if (!std::ranges::binary_search(klasses, klass)) continue;
      if (heap.metadata().LayoutHelper(klass) <= 0 ||
          live.Contains((object - heap.layout().heap.begin) / heap.Model().alignment))
        return;
      const ClassLayout layout = heap.LayoutOf(heap.Number(klass));
      const auto field = std::ranges::find(layout.fields, slot - object, &FieldSpec::key);
      if (field != layout.fields.end() && field->type == ValueType::kLong &&
          layout.lineage[0] != "java.lang.Long")
        visit(Load(slot), layout.lineage[0] + '.' + field->name);
      return;
    }
  };
  for (const Range& range : used) {
    for (Address slot = range.begin + kWord; slot < range.end; slot += kWord) {
      if (const Address number = Load(slot); number % kWord == 0 && number >> 16 != 0 && is_candidate(number))
        look_before(slot, range.begin);
    }
  }
}

}  // namespace heapcensus::hotspot
