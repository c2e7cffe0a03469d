#pragma once

#include <tuple>
#include <vector>

#include "analysis/objects/live_objects.h"

namespace heapcensus {

/// LiveObjects with the heap itself, for the loops over all objects.
template <HeapGraph Heap>
class LiveHeap : private std::tuple<ReaderOf<Heap>>, public LiveObjects {
 public:
  LiveHeap(const Heap& marked, const Marks& its_marks, const std::vector<ClassInfo>& its_classes,
           Supervisor& its_supervisor)
      : Reader(marked),
        LiveObjects(std::get<0>(static_cast<Reader&>(*this)), its_marks, its_classes, its_supervisor),
        heap(marked) {}

  const Heap& heap;

 private:
  using Reader = std::tuple<ReaderOf<Heap>>;  // A base, since it must be made before LiveObjects.
};

}  // namespace heapcensus
