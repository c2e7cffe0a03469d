#pragma once

#include <functional>
#include <string>
#include <vector>

#include "helper/messages.h"
#include "helper/watch.h"
#include "hotspot/heap_reader.h"
#include "hotspot/layout.h"
#include "hotspot/survey.h"

namespace heapcensus::snapshot {

/// What a job finds in the helper: the JVM's memory as it was at the fork, and the ways into it.
struct Snapshot {
  const hotspot::Survey& survey;
  const hotspot::SnapshotPlan& plan;
  hotspot::Layout& layout;
  const hotspot::HeapReader& heap;
  std::vector<std::string> notes;  ///< What the roots lack.
  helper::Outbox& outbox;
  const native::Account* account;
};

/// The work of one helper process.
struct Job {
  /// Runs in the helper, and may throw. It can read whatever the JVM's process held at the fork.
  std::function<void(Snapshot&)> run;
  /// Without them the heap has one root only, and the helper runs none of the JVM's code.
  bool needs_roots = true;
  std::vector<int> descriptors = {};  ///< Those that stay open in the helper.
  bool counts_optimised_away = false;
  /// With this, the helper first accounts for the process, and sends that.
  const native::Outline* outline = nullptr;
  /// From this many bytes in malloc, it lists the blocks too.
  std::uint64_t lists_blocks_from = ~std::uint64_t{0};
};

/// Has a job done, and waits for its end.
using JobRunner = std::function<helper::Outcome(const Job&)>;

enum class Stage { kBeforeFork, kForked, kRootsKnown, kCounted };

/// Where tests inject faults, from a library of their own. Null in the product. At kBeforeFork it runs in the
/// JVM's process, and later in the helper. The layout is this attempt's own copy.
inline void (*fault_hook)(Stage stage, hotspot::Layout& layout) = nullptr;

inline void ReachStage(Stage stage, hotspot::Layout& layout) {
  if (fault_hook != nullptr) fault_hook(stage, layout);
}

}  // namespace heapcensus::snapshot
