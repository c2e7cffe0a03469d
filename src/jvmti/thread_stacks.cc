#include "jvmti/thread_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/java_names.h"
#include "base/text.h"
#include "heapcensus/report.h"
#include "system/proc_file.h"

namespace heapcensus {
namespace {

// What the JVM takes while it copies the stacks.
constexpr std::uint64_t kRawBytesPerThread = 512;
constexpr std::uint64_t kRawBytesPerFrame = 40;

std::size_t DepthOf(const jvmtiStackInfo& stack) { return static_cast<std::size_t>(stack.frame_count); }

}  // namespace

ThreadStacks::ThreadStacks(jvmtiEnv& env, LocalFrame& frame, jthread failing, Budget& budget)
    : all_(env), depth_taken_(kMaxFrames) {
  const std::uint64_t threads = ThreadCount().value_or(1);
  const auto bytes = [&] { return threads * (kRawBytesPerThread + (depth_taken_ + 1) * kRawBytesPerFrame); };
  while (depth_taken_ > 1 && bytes() > budget.light_bytes() / 4) depth_taken_ /= 2;
  budget.RequireLightMemory(bytes() + threads * kAnswerBytesPerRow, "even a list of the threads");
  budget.Hold(bytes());
  if (failing != nullptr) {
    failing_frames_.resize(kMaxFrames + 1);
    jvmtiStackInfo& stack = failing_.emplace(jvmtiStackInfo{failing, 0, failing_frames_.data(), 0});
    Check(env.GetThreadState(failing, &stack.state), "GetThreadState");
    const jvmtiError error =
        env.GetStackTrace(failing, 0, kMaxFrames + 1, stack.frame_buffer, &stack.frame_count);
    if (error != JVMTI_ERROR_THREAD_NOT_ALIVE) Check(error, "GetStackTrace");
  }
  Check(env.GetAllStackTraces(static_cast<jint>(depth_taken_ + 1), all_.Out(), all_.OutCount()),
        "GetAllStackTraces");
  frame.Admit(all_.items().size());
}

std::size_t ThreadStacks::AffordDepth(double share, Budget& budget, Report& report) const {
  const auto bytes_at = [&](std::size_t depth) {
    std::uint64_t frames = failing_ ? DepthOf(*failing_) : 0;
    for (const jvmtiStackInfo& stack : all_.items()) frames += std::min(DepthOf(stack), depth);
    return frames * kAnswerBytesPerFrame + all_.items().size() * kAnswerBytesPerRow;
  };
  std::size_t depth = depth_taken_;
  while (depth > 0 &&
         static_cast<double>(bytes_at(depth)) > share * static_cast<double>(budget.light_bytes()))
    --depth;
  budget.RequireLightMemory(bytes_at(depth), "even a list of the threads");
  if (depth < kMaxFrames && std::ranges::any_of(all_.items(), [&](const jvmtiStackInfo& stack) {
        return DepthOf(stack) > depth;
      })) {
    report.complete = false;
    report.warnings.push_back(fmt::format(
        "only the top {} of each thread can be listed: a frame needs about {}, {}",
        Counted(depth, "frame", "frames"), ReadableBytes(kAnswerBytesPerFrame), budget.LightLimitText()));
  }
  budget.SetAsideForAnswer(bytes_at(depth));
  return depth;
}

std::vector<ThreadRow> ThreadStacks::Describe(std::size_t depth, const Namer& namer) const {
  std::map<std::pair<jmethodID, jlocation>, StackFrame> known;
  std::vector<ThreadRow> rows;
  const auto add = [&](const jvmtiStackInfo& stack, std::size_t most, bool failing) {
    Identity identity = namer.thread(stack.thread);
    ThreadRow row{std::move(identity.name), ThreadStateName(static_cast<std::uint32_t>(stack.state)),
                  identity.daemon,          failing,
                  DepthOf(stack) > most,    {}};
    row.frames.reserve(std::min(DepthOf(stack), most));
    for (const jvmtiFrameInfo& at : std::span(stack.frame_buffer, std::min(DepthOf(stack), most))) {
      const auto [frame, is_new] = known.try_emplace({at.method, at.location});
      if (is_new) frame->second = namer.frame(at);
      if (frame->second.method.empty()) frame->second = {"(a method that is gone)", "", std::nullopt, false};
      row.frames.push_back(frame->second);
    }
    rows.push_back(std::move(row));
  };
  if (failing_) add(*failing_, kMaxFrames, true);
  for (const jvmtiStackInfo& stack : all_.items()) {
    if (!failing_ || !namer.same(stack.thread, failing_->thread)) add(stack, depth, false);
  }
  return rows;
}

std::vector<jobject> ThreadStacks::Handles() const {
  std::vector<jobject> handles;
  if (failing_) handles.push_back(failing_->thread);
  for (const jvmtiStackInfo& stack : all_.items()) handles.push_back(stack.thread);
  return handles;
}

std::uint64_t CountFrames(JNIEnv& jni, jvmtiEnv& env, Budget& budget) {
  // Each call stops the JVM, so it takes many threads; and the JVM allocates for the deepest stack that it
  // may meet.
  constexpr std::size_t kDeepest = 1024;
  constexpr std::uint64_t kBytesPerThread = kDeepest * kRawBytesPerFrame;
  const std::size_t batch = std::clamp<std::size_t>(budget.light_bytes() / 4 / kBytesPerThread, 1, 256);
  LocalFrame frame(jni);
  std::vector<jthread> all = AllThreads(env, frame);
  std::uint64_t frames = 0;
  const Clock::time_point start = Clock::now();
  for (std::span<jthread> left = all; !left.empty(); left = left.subspan(std::min(batch, left.size()))) {
    const std::span<jthread> threads = left.first(std::min(batch, left.size()));
    VmBuffer<jvmtiStackInfo> stacks(env);
    const jvmtiError error = env.GetThreadListStackTraces(static_cast<jint>(threads.size()), threads.data(),
                                                          kDeepest, stacks.Out());
    if (error == JVMTI_ERROR_THREAD_NOT_ALIVE) continue;  // Said only of a list of one.
    Check(error, "GetThreadListStackTraces");
    for (std::size_t i = 0; i < threads.size(); ++i) {
      jint depth = stacks.data()[i].frame_count;
      const jvmtiError counted =
          depth < static_cast<jint>(kDeepest) ? JVMTI_ERROR_NONE : env.GetFrameCount(threads[i], &depth);
      if (counted != JVMTI_ERROR_THREAD_NOT_ALIVE) Check(counted, "GetFrameCount");
      frames += static_cast<std::uint64_t>(depth);
    }
  }
  budget.SpendPause(Since(start));
  return frames;
}

}  // namespace heapcensus
