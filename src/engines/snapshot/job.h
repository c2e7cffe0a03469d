#pragma once

#include <functional>
#include <string>
#include <vector>

#include "helper/messages.h"
#include "helper/watch.h"
#include "hotspot/heap_reader.h"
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
};

/// The work of one helper process.
struct Job {
  /// Runs in the helper, and may throw. It can read whatever the JVM's process held at the fork.
  std::function<void(Snapshot&)> run;
  /// Without them the heap has one root only, and the helper runs none of the JVM's code.
  bool needs_roots = true;
  std::vector<int> descriptors = {};  ///< Those that stay open in the helper.
};

/// Has a job done, and waits for its end.
using JobRunner = std::function<helper::Remains(const Job&)>;

}  // namespace heapcensus::snapshot
