#pragma once

#include "hotspot/heap_reader.h"
#include "hotspot/spaces.h"
#include "hotspot/vm_structs.h"
#include "native/account.h"

namespace heapcensus::hotspot {

/// Where the JVM keeps its heap, its code and its shared classes, and what they may grow to.
class MemoryMap {
 public:
  /// Throws a Failure if the JVM does not describe them.
  MemoryMap(JavaVM& jvm, const VmStructs& vm);

  /// Safe in the JVM's own process. `spaces` may be null, and then the caller knows what is in use.
  native::JvmMemory Now(const Spaces* spaces) const;
  /// For the helper only.
  native::JvmInsides Insides(const HeapReader& heap) const;

 private:
  native::JvmMemory fixed_;
  std::vector<std::pair<Address, unsigned>>
      code_heaps_;  // Each one's VirtualSpace, and the log of its segments' size.
  Address low_;
  Address high_;
  Address block_is_used_;
};

}  // namespace heapcensus::hotspot
