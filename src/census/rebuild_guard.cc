#include "census/rebuild_guard.h"

#include <thread>

#include "base/failure.h"
#include "base/text.h"
#include "hotspot/critical_sections.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus {
namespace {

/// Stops the JVM for a moment. Nothing if its frames cannot be read.
std::optional<std::uint64_t> FramesToRebuild(JNIEnv& jni, const Abilities& abilities, Budget& budget) {
  const std::optional<hotspot::StackReader>& stacks = abilities.survey.stacks;
  std::optional<std::uint64_t> count;
  if (!stacks) return count;
  abilities.walker.TagOldestThreads(jni);
  abilities.walker.Walk(budget, [&](const snapshot::ReportedReference& /*first*/) {
    if (!count) count = hotspot::CountFramesWithOptimisedAwayObjects(stacks->threads, stacks->frames);
    return JVMTI_VISIT_ABORT;
  });
  return count;
}

void RequireHeapToRebuild(Jvm jvm, const Abilities& abilities, std::uint64_t all_frames, Budget& budget) {
  // The compiler takes apart only small objects, and arrays of up to 64 elements.
  constexpr std::uint64_t kBytesPerFrame = 4096;
  const HeapUsage heap = ReadHeapUsage(jvm, abilities.walker.env());
  const std::uint64_t free = heap.max_bytes - std::min(heap.max_bytes, heap.used_bytes);
  // No collector can use all of its heap.
  const auto fits = [&](std::uint64_t frames) {
    return frames == 0 || frames * kBytesPerFrame + heap.max_bytes / 20 <= free;
  };
  if (fits(all_frames) || fits(FramesToRebuild(jvm.jni, abilities, budget).value_or(all_frames))) return;
  throw Failure(
      StatusCode::kOverBudget,
      "a JVMTI walk would first rebuild objects that the JIT compiler has optimised away, and only {} of the "
      "heap is free; use the snapshot engine, or ask again after a collection",
      ReadableBytes(free));
}

void AwaitClosedSections(JNIEnv& jni, jvmtiEnv& env, jarray small_array, const Budget& budget) {
  // A thread that uses critical sections all the time can still be out of them for a collection, or while it
  // waits for a processor. So once one has been seen, only a long gap will do.
  constexpr Millis kFirstGap{50};
  constexpr Millis kLaterGap{400};
  constexpr Millis kLongestWait{2000};
  if (small_array == nullptr)
    throw Failure(
        StatusCode::kOverBudget,
        "a JVMTI walk could hang the JVM, and its heap is too full to check for that; use the snapshot "
        "engine, or ask again after a collection");
  const Clock::time_point start = Clock::now();
  for (Millis gap = kFirstGap;; gap = kLaterGap) {
    LocalFrame frame(jni);
    const std::vector<jthread> threads = AllThreads(env, frame);
    if (hotspot::CriticalSections(jni, threads, small_array).StayClosed(threads, gap)) return;
    budget.CheckTime();
    if (Since(start) > kLongestWait)
      throw Failure(
          StatusCode::kOverBudget,
          "a JVMTI walk could hang the JVM, because its threads keep entering JNI critical sections, "
          "as they do to compress; use the snapshot engine, or ask again when it is less busy");
    std::this_thread::sleep_for(Millis(1));
  }
}

}  // namespace

WalkGuard GuardAgainstRebuilding(Jvm jvm, const Abilities& abilities, FrameSearch& search,
                                 const std::function<jarray()>& small_array, bool has_run_out,
                                 Budget& budget) {
  if (!abilities.survey.walks_rebuild_objects) return {};
  return [jvm, &abilities, &search, small_array, has_run_out, &budget] {
    if (!has_run_out) RequireHeapToRebuild(jvm, abilities, search.Frames(), budget);
    jarray array = small_array();
    // A heap that is too full for the check is safe if there is nothing to rebuild.
    if (array != nullptr || FramesToRebuild(jvm.jni, abilities, budget) != 0U)
      AwaitClosedSections(jvm.jni, abilities.walker.env(), array, budget);
  };
}

}  // namespace heapcensus
