#pragma once

#include <mutex>
#include <vector>

#include "analysis/live_heap.h"

namespace heapcensus {

/// What would go if all of `members` went: the heap is marked again, around them.
template <HeapGraph Heap>
Retained RetainedTogether(const LiveHeapOf<Heap>& live, NodeSet members) {
  std::vector<Node> tracked = live.tracked;
  const auto others =
      std::partition(tracked.begin(), tracked.end(), [&](Node node) { return members.Contains(node); });
  NodeSet& seen = members;
  std::vector<Tally> gone = live.marks.by_class;
  std::mutex mutex;
  WorkSharing<Node> sharing;
  live.supervisor.Parallel(live.supervisor.Threads(), [&](WorkerId worker) {
    WorkList work(live.heap.NodeLimit());
    std::vector<Tally> left(live.classes.size());
    const auto follow = [&](Node /*from*/, Node to, Edge edge) {
      if (live.marks.InGraph(to, edge) && seen.InsertAtomically(to)) work.Push(to);
    };
    const auto enter = [&](Node node, const typename Heap::Object& object) {
      if (left[object.class_id].count == 0 && live.ClassObject(object.class_id) != kNoNode) [[unlikely]]
        follow(node, live.ClassObject(object.class_id), {});
      left[object.class_id].Add(object.bytes);
      return true;
    };
    if (worker.index == 0) {
      for (const Root& root : live.heap.Roots()) follow(kNoNode, root.node, {});
    }
    Pacer pacer(live.supervisor);
    Flood(live.heap.ForThread(worker.reader), work, pacer, enter, follow, &sharing);
    const std::lock_guard lock(mutex);
    for (ClassId id = 0; id < left.size(); ++id)
      gone[id] = {gone[id].count - left[id].count, gone[id].bytes - left[id].bytes};
  });
  tracked.erase(std::remove_if(others, tracked.end(), [&](Node node) { return seen.Contains(node); }),
                tracked.end());
  return {std::move(gone), std::move(tracked)};
}

}  // namespace heapcensus
