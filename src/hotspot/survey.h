#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hotspot/frames.h"
#include "hotspot/gauges.h"
#include "hotspot/layout.h"
#include "hotspot/library_image.h"
#include "hotspot/memory_map.h"
#include "hotspot/spaces.h"
#include "hotspot/thread_scan.h"
#include "system/mappings.h"

namespace heapcensus::hotspot {

enum class Collector { kUnknown, kSerial, kParallel, kG1, kShenandoah, kZgc, kCms, kEpsilon };

/// Empty for an unknown one.
std::string_view NameOf(Collector collector);

/// What it takes to read the threads' stacks.
struct StackReader {
  JavaThreads threads;
  Frames frames;
  ThreadScan scan;
};

/// Where ZGC keeps its heap, unless that is private.
struct HeapFile {
  int descriptor;
  std::uint64_t inode;
};

/// What the snapshot engine needs to know before it forks.
struct SnapshotPlan {
  Layout layout;
  Spaces spaces;
  JavaThreads threads;
  LibraryImage library;
  bool huge_pages = false;  ///< The kernel backs the heap with transparent ones.
  std::uint64_t most_heap_bytes = 0;
  std::optional<HeapFile> heap_file = {};
};

/// What can be done with this JVM beyond standard JVMTI.
struct Survey {
  int jdk = 0;  ///< 0 if the JVM is not HotSpot.
  Collector collector = Collector::kUnknown;
  std::optional<SnapshotPlan> plan;  ///< Absent if the snapshot engine cannot run.
  std::string obstacle;  ///< Why it cannot, or else why it is unproven here; empty if it is proven.
  /// The snapshot engine is tried all the same, since it checks what it reads and a walk is the greater risk.
  bool is_newer_than_known = false;
  std::optional<StackReader> stacks;
  Gauges gauges;
  std::optional<MemoryMap> memory_map;
  /// Before a walk that reports every object, the JVM puts those that were optimised away into the heap.
  bool walks_rebuild_objects = false;
  /// Its compiler can optimise away an object that is one of several.
  bool merges_objects = false;
  /// Before FollowReferences, the JVM searches every frame for locks.
  bool biased_locking = false;
  /// A walk gives each object that it reports an identity hash, which the next full collection must keep
  /// aside.
  bool walks_hash_objects = false;
};

std::optional<Mapping> SharedMappingIn(Range heap);

/// The JVM must have started.
Survey SurveyJvm(JavaVM& vm);

}  // namespace heapcensus::hotspot
