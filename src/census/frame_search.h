#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "census/abilities.h"
#include "hotspot/critical_sections.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus {

/// Before some walks the JVM searches every frame of every thread: for biased locks up to JDK 14, and for
/// optimised-away objects from JDK 16. It keeps kilobytes for each frame until it has seen them all. This
/// estimates that for one request, and refuses what does not fit.
class FrameSearch {
 public:
  struct Cost {
    Millis pause{};
    std::uint64_t bytes = 0;
  };

  /// Sets the budget's gate for rebuilding while it lives. `small_array` gives any primitive array, or null
  /// if the heap has no room for one.
  FrameSearch(Jvm jvm, const Abilities& abilities, Budget& budget, std::function<jarray()> small_array);
  FrameSearch(FrameSearch&&) = delete;
  ~FrameSearch() { budget_.SetRebuildingGate({}); }

  /// Of a FollowReferences, and of an IterateThroughHeap.
  Cost OfFollowing(snapshot::OptimisedAway objects);
  Cost OfIterating();

  /// Throws a Failure unless the budget has room for it.
  void Require(Cost cost);

  /// Throws a Failure if rebuilding objects could fill the heap, which would set off the JVM's flags for
  /// that.
  void RequireHeapToRebuild();

  /// Whether the JVM is so quiet that rebuilding cannot come to wait for a collection that is held back.
  bool IsCalm();

 private:
  /// Also true if that cannot be told, because the heap has never had room for the small array.
  bool SectionsStayClosed(Millis time);
  void AwaitClosedSections();
  std::uint64_t Frames();
  Cost Estimate();
  std::uint64_t FramesWithOptimisedAwayObjects();

  Jvm jvm_;
  const Abilities& abilities_;
  Budget& budget_;
  std::function<jarray()> small_array_;
  std::optional<std::uint64_t> frames_;
  std::optional<hotspot::CriticalSections> sections_;
  bool is_calm_ = false;
};

}  // namespace heapcensus
