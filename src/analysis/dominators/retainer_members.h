#pragma once

#include "analysis/dominators/retainer_tree.h"
#include "analysis/traversal/live_heap.h"

namespace heapcensus {

/// All but the link.
template <HeapGraph Heap>
RetainerTree::Member MemberOf(LiveHeap<Heap>& live, Node node, const typename Heap::Object& object,
                              bool is_large) {
  return {node,
          0,
          live.heap.IsClassObject(object) ? live.TypeLabel(node) : live.ClassLabel(object.class_id),
          live.ClassLabel(object.class_id),
          is_large,
          live.heap.IsClassObject(object),
          live.IsLoader(object.class_id),
          live.IsThread(object.class_id)};
}

}  // namespace heapcensus
