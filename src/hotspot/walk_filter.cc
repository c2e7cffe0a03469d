#include "hotspot/walk_filter.h"

#include <vector>

namespace heapcensus::hotspot {

void LiftWalkFilter(const LibraryImage& library, const jvmtiHeapCallbacks& callbacks) {
  // The filter, padding, the class to report, and the callbacks.
  constexpr Address kFilterBefore = kWord + sizeof(jint);
  std::vector<Address> filters;
  for (Address at = AlignUp(library.data().begin + kFilterBefore, kWord); at + kWord <= library.data().end;
       at += kWord) {
    if (Load(at) == reinterpret_cast<Address>(&callbacks) && Load(at - kWord) == 0 &&
        Load<jint>(at - kFilterBefore) == JVMTI_HEAP_FILTER_UNTAGGED) {
      filters.push_back(at - kFilterBefore);
    }
  }
  if (filters.size() != 1) Mismatch("its walk keeps its filter elsewhere");
  Store<jint>(filters[0], 0);
}

}  // namespace heapcensus::hotspot
