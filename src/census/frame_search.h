#pragma once

#include <optional>

#include "census/abilities.h"

namespace heapcensus {

/// Before some walks the JVM searches every frame of every thread: for biased locks up to JDK 14, and for
/// optimised-away objects from JDK 16. It keeps kilobytes for each frame until it has seen them all. This
/// estimates that for one request.
class FrameSearch {
 public:
  struct Cost {
    Millis pause{};
    std::uint64_t bytes = 0;
  };

  FrameSearch(JNIEnv& jni, const Abilities& abilities, Budget& budget)
      : jni_(jni), abilities_(abilities), budget_(budget) {}

  Cost OfSnapshot() { return CostIf(abilities_.survey.biased_locking); }
  Cost OfWalk() {
    return CostIf(abilities_.survey.biased_locking || abilities_.survey.walks_rebuild_objects);
  }
  Cost OfShallowWalk() { return CostIf(abilities_.survey.walks_rebuild_objects); }

  /// Throws a Failure unless the budget has room for it.
  Cost Require(Cost cost);

  std::uint64_t Frames();

 private:
  Cost CostIf(bool searches);

  JNIEnv& jni_;
  const Abilities& abilities_;
  Budget& budget_;
  std::optional<std::uint64_t> frames_;
};

}  // namespace heapcensus
