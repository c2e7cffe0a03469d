#pragma once

#include "analysis/traversal/marks.h"

namespace heapcensus {

/// The live instances of a class, plus all that they reach strongly through instance fields and array
/// elements, stopping at Class objects.
template <HeapGraph Heap>
std::uint64_t ReachableBytes(const Heap& heap, const Marks& marks, ClassId id, Supervisor& supervisor) {
  if (marks.by_class[id].count == 0) return 0;
  NodeSet seen(heap.NodeLimit(), heap.SpareNodeBits());
  WorkList work(heap.NodeLimit());
  Pacer pacer(supervisor);
  marks.live.ForEach([&](Node node) {
    pacer.Step();
    if (heap.Read(node).class_id == id && seen.Insert(node)) work.Push(node);
  });

  std::uint64_t bytes = 0;
  const auto enter = [&](Node /*node*/, const typename Heap::Object& object) {
    const bool is_class = heap.IsClassObject(object);
    if (!is_class || object.class_id == id) bytes += object.bytes;
    return !is_class;
  };
  const auto follow = [&](Node /*from*/, Node to, Edge edge) {
    if ((edge.kind == EdgeKind::kField || edge.kind == EdgeKind::kElement) && seen.Insert(to)) work.Push(to);
  };
  Flood(heap, work, pacer, enter, follow);
  supervisor.NotePeakMemory();
  return bytes;
}

}  // namespace heapcensus
