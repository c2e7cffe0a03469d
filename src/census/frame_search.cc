#include "census/frame_search.h"

#include <fmt/format.h>

#include "base/text.h"
#include "jvmti/thread_stacks.h"

namespace heapcensus {

std::uint64_t FrameSearch::Frames() {
  if (!frames_) frames_ = CountFrames(jni_, abilities_.walker.env(), budget_);
  return *frames_;
}

FrameSearch::Cost FrameSearch::CostIf(bool searches) {
  if (!searches) return {};
  // See docs/performance.md.
  const Cost each = abilities_.survey.jdk == 8 ? Cost{Millis(0.002), 2048} : Cost{Millis(0.005), 5632};
  return {each.pause * static_cast<double>(Frames()), each.bytes * Frames()};
}

FrameSearch::Cost FrameSearch::Require(Cost cost) {
  if (cost.bytes == 0) return cost;
  const std::string what =
      fmt::format("the JVM's search of {} stack frames{}", Grouped(Frames()),
                  abilities_.survey.biased_locking ? ", which -XX:-UseBiasedLocking would avoid," : "");
  budget_.RequirePause(cost.pause, what);
  budget_.RequireLightMemory(cost.bytes, what);
  return cost;
}

}  // namespace heapcensus
