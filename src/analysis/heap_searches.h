#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "analysis/dominators/retained_together.h"
#include "analysis/paths/skeleton_search.h"
#include "analysis/searches.h"

namespace heapcensus {

template <HeapGraph Heap>
class HeapSearches final : public Searches {
 public:
  explicit HeapSearches(const LiveHeap<Heap>& live, SkeletonLimits limits = {})
      : live_(live), limits_(limits) {}

  Skeleton PathsTo(const std::vector<Node>& targets, const SearchRules& rules) override {
    return SkeletonSearch(live_, limits_, rules).To(targets);
  }

  void ForEachInstance(const std::function<bool(ClassId)>& wanted,
                       const std::function<void(Node)>& visit) override {
    std::vector<std::uint8_t> chosen(live_.classes.size());
    for (ClassId id = 0; id < chosen.size(); ++id)
      chosen[id] = live_.marks.by_class[id].count > 0 && wanted(id);
    if (std::ranges::count(chosen, 1) == 0) return;
    std::mutex mutex;
    ScanTogether(live_.heap, live_.marks.live, live_.supervisor,
                 [&](const Heap& heap, Node node, unsigned /*hand*/) {
                   if (chosen[heap.Read(node).class_id] == 0) [[likely]]
                     return;
                   const std::lock_guard lock(mutex);
                   visit(node);
                 });
  }

  Retained RetainedTogether(NodeSet members) override {
    return heapcensus::RetainedTogether(live_, std::move(members));
  }

 private:
  const LiveHeap<Heap>& live_;
  SkeletonLimits limits_;
};

}  // namespace heapcensus
