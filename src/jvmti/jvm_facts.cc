#include "jvmti/jvm_facts.h"

#include <unistd.h>

#include <atomic>

#include "base/failure.h"
#include "system/host.h"

namespace heapcensus {
namespace {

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

JvmIdentity ReadJvmIdentity(jvmtiEnv& env) {
  const std::string command = Property(env, "sun.java.command");
  const std::string pids = OwnPidNamespace();
  // The program's arguments may hold secrets.
  return {getpid(), Property(env, "java.vm.name"),        Property(env, "java.vm.version"),
          "",       command.substr(0, command.find(' ')), pids.empty() ? "" : HostName(),
          pids};
}

}  // namespace heapcensus
