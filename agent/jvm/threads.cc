#include "agent/jvm/threads.h"

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <future>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "agent/core/diagnosed.h"
#include "census/inspector.h"
#include "hotspot/out_of_memory_flags.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus::agent {
namespace {

constexpr std::string_view kNoRoom = "the JVM has no room for a thread; ask without a trigger";

thread_local bool own_thread = false;

void Live(JavaVM& vm, std::string name, const std::function<void(Jvm)>& prepare,
          const std::function<void(Jvm)>& step, std::promise<Status> ready) {
  own_thread = true;
  prctl(PR_SET_NAME, name.c_str());  // For top -H.
  JavaVMAttachArgs arguments{JNI_VERSION_1_8, name.data(), nullptr};
  JNIEnv* jni = nullptr;
  if (vm.AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&jni), &arguments) != JNI_OK) {
    return ready.set_value({StatusCode::kUnavailable, std::string(kNoRoom)});
  }
  const Status status = Guarded([&] { prepare({vm, *jni}); });
  ready.set_value(status);
  while (status.ok()) {
    // A fault that lasts must not spin.
    if (Diagnosed([&] { step({vm, *jni}); }) != 0) std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  vm.DetachCurrentThread();
}

/// A failed allocation of ours would have the JVM end, or dump its heap.
void RefuseIfHeapIsFull(JavaVM& vm) {
  if (!hotspot::OutOfMemoryFlags(vm).any()) return;
  if (ReadHeapUsage(AttachedJvm(vm), *NewEnv(vm)).is_nearly_full())
    throw Failure(StatusCode::kUnavailable, "{}", kNoRoom);
}

}  // namespace

void StartJavaThread(JavaVM& vm, const char* name, std::function<void(Jvm)> prepare,
                     std::function<void(Jvm)> step) {
  RefuseIfHeapIsFull(vm);
  std::promise<Status> ready;
  std::future<Status> answer = ready.get_future();
  try {
    std::thread(Live, std::ref(vm), name, std::move(prepare), std::move(step), std::move(ready)).detach();
  } catch (const std::system_error& error) {
    throw Failure(StatusCode::kUnavailable, "no thread could be started ({}); ask without a trigger",
                  error.what());
  }
  ThrowIfFailed(answer.get());
}

void StartWorker(JavaVM& vm, Worker& worker) {
  // The first call of a Java method may take metaspace, which may be what runs out later.
  const auto prepare = [](Jvm jvm) { ReadHeapUsage(jvm, *NewEnv(jvm.vm)); };
  worker.Start(
      [&] { StartJavaThread(vm, "heapcensus", prepare, [&worker](Jvm /*jvm*/) { worker.Step(); }); });
}

bool IsOwnWork() { return own_thread || Inspector::IsRunningTask(); }

}  // namespace heapcensus::agent
