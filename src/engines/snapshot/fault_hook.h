#pragma once

#include "hotspot/layout.h"

namespace heapcensus::snapshot {

enum class Stage { kBeforeFork, kForked, kRootsKnown, kCounted };

/// Where tests inject faults, from a library of their own. Null in the product. At kBeforeFork it runs in the
/// JVM's process, and later in the helper. The layout is this attempt's own copy.
inline void (*fault_hook)(Stage stage, hotspot::Layout& layout) = nullptr;

inline void ReachStage(Stage stage, hotspot::Layout& layout) {
  if (fault_hook != nullptr) fault_hook(stage, layout);
}

}  // namespace heapcensus::snapshot
