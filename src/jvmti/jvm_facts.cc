#include "jvmti/jvm_facts.h"

#include <unistd.h>

#include <atomic>

#include "base/failure.h"

namespace heapcensus {
namespace {

// From JDK 16, a walk first searches every frame for objects that were optimised away, and rebuilds them.
constexpr Millis kPausePerFrame{0.01};
constexpr Millis kPausePerFrameBefore16{0.002};
constexpr double kUsualFrames = 50;
constexpr std::size_t kThreadsSampled = 32;

std::string Property(jvmtiEnv& env, const char* name) {
  VmBuffer<char> value(env);
  const jvmtiError error = env.GetSystemProperty(name, value.Out());
  if (error == JVMTI_ERROR_NOT_AVAILABLE) return "";
  Check(error, "GetSystemProperty");
  return value.data();
}

/// FindClass would call the application's class loader, which allocates, and the heap may be full.
/// The reference is weak so that it is no root; a boot class is never unloaded.
jclass RuntimeClass(JNIEnv& jni, jvmtiEnv& env) {
  static std::atomic<jweak> known = nullptr;
  jweak runtime = known;
  if (runtime == nullptr) {
    ForEachLoadedClass(jni, env, [&](jclass type) {
      if (runtime == nullptr && ClassName(env, type) == "java.lang.Runtime")
        runtime = jni.NewWeakGlobalRef(type);
    });
    CheckJni(jni, "NewWeakGlobalRef");
  }
  if (runtime == nullptr) throw Failure(StatusCode::kUnavailable, "the JVM is still starting; ask again");
  known = runtime;
  return static_cast<jclass>(runtime);
}

}  // namespace

HeapUsage ReadHeapUsage(Jvm jvm, jvmtiEnv& env) {
  JNIEnv& jni = jvm.jni;
  const LocalFrame frame(jni);
  jclass type = RuntimeClass(jni, env);
  jmethodID get_runtime = jni.GetStaticMethodID(type, "getRuntime", "()Ljava/lang/Runtime;");
  CheckJni(jni, "finding Runtime.getRuntime");
  jobject runtime = jni.CallStaticObjectMethod(type, get_runtime);
  CheckJni(jni, "Runtime.getRuntime");
  const auto ask = [&](const char* name) {
    jmethodID method = jni.GetMethodID(type, name, "()J");
    CheckJni(jni, name);
    const jlong bytes = jni.CallLongMethod(runtime, method);
    CheckJni(jni, name);
    return static_cast<std::uint64_t>(bytes);
  };
  const std::uint64_t free = ask("freeMemory");
  const std::uint64_t total = ask("totalMemory");
  // The heap may shrink between the two calls; then assume the worst.
  return {free < total ? total - free : total, total, ask("maxMemory")};
}

Millis EstimateStackPause(JNIEnv& jni, jvmtiEnv& env) {
  LocalFrame frame(jni);
  VmBuffer<jthread> buffer(env);
  Check(env.GetAllThreads(buffer.OutCount(), buffer.Out()), "GetAllThreads");
  const std::span<jthread> threads = buffer.items();
  frame.Admit(threads.size());
  jint version = 0;
  Check(env.GetVersionNumber(&version), "GetVersionNumber");
  if ((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < 16) {
    // Asking for a thread's depth would itself stop all threads.
    return kPausePerFrameBefore16 * kUsualFrames * static_cast<double>(threads.size());
  }
  const std::size_t stride = threads.size() / kThreadsSampled + 1;
  double frames = 0;
  for (std::size_t i = 0; i < threads.size(); i += stride) {
    jint depth = 0;
    const jvmtiError error = env.GetFrameCount(threads[i], &depth);
    if (error != JVMTI_ERROR_THREAD_NOT_ALIVE) Check(error, "GetFrameCount");
    frames += depth * static_cast<double>(stride);
  }
  return kPausePerFrame * frames;
}

JvmIdentity ReadJvmIdentity(jvmtiEnv& env) {
  const std::string command = Property(env, "sun.java.command");
  // The program's arguments may hold secrets.
  return {getpid(), Property(env, "java.vm.name"), Property(env, "java.vm.version"), "",
          command.substr(0, command.find(' '))};
}

}  // namespace heapcensus
