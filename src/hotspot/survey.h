#pragma once

#include <jni.h>

#include <optional>
#include <string>

#include "hotspot/free_space.h"
#include "hotspot/layout.h"
#include "jvmti/address_table.h"

namespace heapcensus::hotspot {

/// What the snapshot engine needs to know before it forks.
struct SnapshotPlan {
  Layout layout;
  FreeSpace free_space;
  bool huge_pages = false;
};

/// What can be done with this JVM beyond standard JVMTI.
struct Survey {
  std::string collector;             ///< Empty if unknown.
  std::optional<SnapshotPlan> plan;  ///< Absent if the snapshot engine cannot run.
  std::string obstacle;  ///< Why it cannot, or else why it is unproven here; empty if it is proven.
  std::optional<AddressSource> addresses;
};

/// The JVM must have started.
Survey SurveyJvm(JavaVM& vm);

}  // namespace heapcensus::hotspot
