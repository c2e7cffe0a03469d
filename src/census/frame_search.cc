#include "census/frame_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/failure.h"
#include "base/text.h"
#include "jvmti/thread_stacks.h"

namespace heapcensus {
namespace {

// See docs/performance.md.
constexpr FrameSearch::Cost kPerFrameOnJdk8{Millis(0.002), 2048};
constexpr FrameSearch::Cost kPerFrame{Millis(0.005), 5632};

// The compiler takes apart only small objects, and arrays of up to 64 elements.
constexpr std::uint64_t kRebuiltBytesPerFrame = 4096;

}  // namespace

FrameSearch::Cost FrameSearch::OfFollowing(snapshot::OptimisedAway objects) {
  const hotspot::Survey& survey = abilities_.survey;
  return survey.biased_locking ||
                 (survey.walks_rebuild_objects && objects == snapshot::OptimisedAway::kRebuild)
             ? Estimate()
             : Cost{};
}

FrameSearch::Cost FrameSearch::OfIterating() {
  return abilities_.survey.walks_rebuild_objects ? Estimate() : Cost{};
}

std::uint64_t FrameSearch::Frames() {
  if (!frames_) frames_ = CountFrames(jvm_.jni, abilities_.walker.env(), budget_);
  return *frames_;
}

FrameSearch::Cost FrameSearch::Estimate() {
  const Cost each = abilities_.survey.jdk == 8 ? kPerFrameOnJdk8 : kPerFrame;
  return {each.pause * static_cast<double>(Frames()), each.bytes * Frames()};
}

void FrameSearch::Require(Cost cost) {
  if (cost.bytes == 0) return;
  const std::string what =
      fmt::format("the JVM's search of {} stack frames{}", Grouped(Frames()),
                  abilities_.survey.biased_locking ? ", which -XX:-UseBiasedLocking would avoid," : "");
  budget_.RequirePause(cost.pause, what);
  budget_.RequireLightMemory(cost.bytes, what);
}

void FrameSearch::RequireHeapToRebuild() {
  if (!abilities_.survey.walks_rebuild_objects) return;
  const HeapUsage heap = ReadHeapUsage(jvm_, abilities_.walker.env());
  const std::uint64_t free = heap.max_bytes - std::min(heap.max_bytes, heap.used_bytes);
  // No collector can use all of its heap.
  const auto fits = [&](std::uint64_t frames) {
    return frames == 0 || frames * kRebuiltBytesPerFrame + heap.max_bytes / 20 <= free;
  };
  if (fits(Frames()) || fits(FramesWithOptimisedAwayObjects())) return;
  throw Failure(
      StatusCode::kOverBudget,
      "a JVMTI walk would first rebuild objects that the JIT compiler has optimised away, and only {} of the "
      "heap is free; use the snapshot engine, or ask again after a collection",
      ReadableBytes(free));
}

std::uint64_t FrameSearch::FramesWithOptimisedAwayObjects() {
  const std::optional<hotspot::StackReader>& stacks = abilities_.survey.stacks;
  std::optional<std::uint64_t> count;
  if (stacks) {
    abilities_.walker.TagOldestThreads(jvm_.jni);
    abilities_.walker.Walk(
        snapshot::OptimisedAway::kLeave, budget_, [&](const snapshot::Sighting& /*first*/) {
          if (!count) count = hotspot::CountFramesWithOptimisedAwayObjects(stacks->threads, stacks->frames);
          return JVMTI_VISIT_ABORT;
        });
  }
  return count.value_or(Frames());
}

}  // namespace heapcensus
