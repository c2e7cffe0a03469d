#include "agent/triggers/jvm_actions.h"

#include <unistd.h>

#include <filesystem>
#include <set>
#include <thread>

#include "agent/core/bytecodes.h"
#include "base/clock.h"
#include "hotspot/out_of_memory_flags.h"
#include "jvmti/methods.h"
#include "system/proc_file.h"

namespace heapcensus::agent {
namespace {

namespace fs = std::filesystem;

// Where the JVM's work never shows, as when the failure was not one that it acts on.
constexpr Millis kPatience{30'000};
constexpr Millis kBetweenLooks{50};

bool IsOpenHere(const fs::path& path) {
  return std::ranges::any_of(FolderEntries("/proc/self/fd"), [&](const std::string& descriptor) {
    std::error_code closed;
    return fs::equivalent(descriptor, path, closed);
  });
}

/// The JVM overwrites no file, so one that exists and is not open is finished, or will never be started.
void AwaitDump(const fs::path& path) {
  std::error_code unknown;
  const fs::path folder = fs::absolute(path, unknown).parent_path();
  for (const Clock::time_point start = Clock::now(); !fs::exists(path, unknown);
       std::this_thread::sleep_for(kBetweenLooks)) {
    if (Since(start) > kPatience || access(folder.c_str(), W_OK) != 0) return;
  }
  // A file is in its folder a moment before its descriptor is listed, and JDK 8 says that it is done a moment
  // after it has closed it.
  do {
    std::this_thread::sleep_for(kBetweenLooks);
  } while (IsOpenHere(path));
  std::this_thread::sleep_for(kBetweenLooks);
}

using Places = std::set<std::pair<jmethodID, jlocation>>;

/// Where other threads are inside the JVM's own code, and may have gone there to allocate.
Places PlacesInTheJvm(JNIEnv& jni, jvmtiEnv& env) {
  LocalFrame frame(jni);
  jthread self = nullptr;
  Check(env.GetCurrentThread(&self), "GetCurrentThread");
  VmBuffer<jvmtiStackInfo> stacks(env);
  Check(env.GetAllStackTraces(1, stacks.Out(), stacks.OutCount()), "GetAllStackTraces");
  frame.Admit(stacks.items().size());
  Places places;
  for (const jvmtiStackInfo& stack : stacks.items()) {
    if ((stack.state & (JVMTI_THREAD_STATE_RUNNABLE | JVMTI_THREAD_STATE_IN_NATIVE)) ==
            JVMTI_THREAD_STATE_RUNNABLE &&
        stack.frame_count > 0 && jni.IsSameObject(stack.thread, self) == JNI_FALSE)
      places.emplace(stack.frame_buffer->method, stack.frame_buffer->location);
  }
  std::erase_if(places, [&](const auto& place) {
    if (place.second < 0) return MethodName(jni, env, place.first).ends_with(".waitForReferencePendingList");
    VmBuffer<unsigned char> code(env);
    Check(env.GetBytecodes(place.first, code.OutCount(), code.Out()), "GetBytecodes");
    return !MayAllocate(code.items()[static_cast<std::size_t>(place.second)]);
  });
  return places;
}

/// The command leaves no trace, but its thread stays where it is until that has run. The command runs in a
/// pause, which also holds up each look. A virtual thread is in no list, so there are always several looks.
void AwaitCommand(Jvm jvm) {
  constexpr int kFewestLooks = 10;
  const OwnedEnv env = NewEnv(jvm.vm);
  jvmtiCapabilities capabilities{};
  capabilities.can_get_bytecodes = 1;
  Check(env->AddCapabilities(&capabilities), "the capability to read bytecodes");
  Places places = PlacesInTheJvm(jvm.jni, *env);
  const Clock::time_point start = Clock::now();
  for (int looks = 1; looks < kFewestLooks || (!places.empty() && Since(start) < kPatience); ++looks) {
    std::this_thread::sleep_for(kBetweenLooks);
    const Places now = PlacesInTheJvm(jvm.jni, *env);
    std::erase_if(places, [&](const auto& place) { return !now.contains(place); });
  }
}

}  // namespace

void AwaitJvmsOwnActions(Jvm jvm) {
  // Read afresh, since an operator can turn the dump on while the JVM runs.
  const hotspot::OutOfMemoryFlags flags(jvm.vm);
  if (!flags.dump_path().empty()) AwaitDump(flags.dump_path());
  if (flags.runs_command()) AwaitCommand(jvm);
}

}  // namespace heapcensus::agent
