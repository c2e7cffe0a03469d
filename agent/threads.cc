#include "agent/threads.h"

#include <future>
#include <thread>

#include "census/inquiry.h"

namespace heapcensus::agent {
namespace {

thread_local bool own_thread = false;

void Live(JavaVM& vm, std::string name, const std::function<void(Jvm)>& prepare,
          const std::function<void(Jvm)>& step, std::promise<Status> ready) {
  own_thread = true;
  JavaVMAttachArgs arguments{JNI_VERSION_1_8, name.data(), nullptr};
  JNIEnv* jni = nullptr;
  if (vm.AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&jni), &arguments) != JNI_OK) {
    return ready.set_value(
        {StatusCode::kUnavailable, "the JVM has no room for a thread; ask without a trigger"});
  }
  const Status status = Guarded([&] { prepare({vm, *jni}); });
  ready.set_value(status);
  while (status.ok()) {
    // A fault that lasts must not spin.
    if (Diagnosed([&] { step({vm, *jni}); }) != 0) std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  vm.DetachCurrentThread();
}

}  // namespace

void StartJavaThread(JavaVM& vm, const char* name, std::function<void(Jvm)> prepare,
                     std::function<void(Jvm)> step) {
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

bool IsOwnWork() { return own_thread || IsInquiring(); }

}  // namespace heapcensus::agent
