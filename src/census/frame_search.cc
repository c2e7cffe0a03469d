#include "census/frame_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <thread>
#include <utility>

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

// A thread that uses critical sections all the time can still be out of them for a collection, or while it
// waits for a processor. So once one has been seen, only a long gap will do.
constexpr Millis kFirstGap{50};
constexpr Millis kLaterGap{400};
constexpr Millis kLongestWaitForGap{2000};
constexpr Millis kCalm{20};
constexpr int kLooksForCalm = 3;

}  // namespace

FrameSearch::FrameSearch(Jvm jvm, const Abilities& abilities, Budget& budget,
                         std::function<jarray()> small_array)
    : jvm_(jvm), abilities_(abilities), budget_(budget), small_array_(std::move(small_array)) {
  if (abilities.survey.walks_rebuild_objects) budget.SetRebuildingGate([this] { AwaitClosedSections(); });
}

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

bool FrameSearch::SectionsStayClosed(Millis time) {
  jarray array = small_array_();
  if (array == nullptr) return true;
  LocalFrame frame(jvm_.jni);
  const std::vector<jthread> threads = AllThreads(abilities_.walker.env(), frame);
  if (!sections_) sections_.emplace(jvm_.jni, threads, array);
  return sections_->StayClosed(threads, time);
}

bool FrameSearch::IsCalm() {
  if (!SectionsStayClosed(Millis::zero()) || !sections_) return false;
  if (!sections_->hold_back_collections()) return true;
  const auto used = [&] { return ReadHeapUsage(jvm_, abilities_.walker.env()).used_bytes; };
  for (int look = 0; look < kLooksForCalm; ++look) {
    const std::uint64_t before = used();
    if (!SectionsStayClosed(kCalm)) return false;
    is_calm_ = used() == before;
    if (is_calm_) break;
  }
  return is_calm_;
}

void FrameSearch::AwaitClosedSections() {
  const Clock::time_point start = Clock::now();
  for (Millis gap = is_calm_ ? Millis::zero() : kFirstGap; !SectionsStayClosed(gap); gap = kLaterGap) {
    budget_.CheckTime();
    if (Since(start) > kLongestWaitForGap)
      throw Failure(
          StatusCode::kOverBudget,
          "a JVMTI walk could hang the JVM, because its threads keep entering JNI critical sections, "
          "as they do to compress; use the snapshot engine, or ask again when it is less busy");
    std::this_thread::sleep_for(Millis(1));
  }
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
