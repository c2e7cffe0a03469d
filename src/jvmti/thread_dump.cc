#include "jvmti/thread_dump.h"

#include <cstdint>
#include <optional>

#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/methods.h"
#include "jvmti/thread_stacks.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kBytesToHoldAClass = 64;

ThreadStacks::Identity Identify(JNIEnv& jni, jvmtiEnv& env, jthread thread) {
  const LocalFrame frame(jni);
  jvmtiThreadInfo info{};
  Check(env.GetThreadInfo(thread, &info), "GetThreadInfo");
  const VmBuffer<char> name(env, info.name);
  return {Utf8FromModifiedUtf8(name.data(), kMaxNameLength), info.is_daemon == JNI_TRUE};
}

}  // namespace

void DumpThreads(Jvm jvm, jthread failing, double share, Budget& budget, Report& report) {
  JNIEnv& jni = jvm.jni;
  const OwnedEnv env = NewEnv(jvm.vm);
  jvmtiCapabilities capabilities{};
  capabilities.can_get_source_file_name = 1;
  capabilities.can_get_line_numbers = 1;
  Check(env->AddCapabilities(&capabilities), "the capability to read line numbers");

  // The threads run on once their stacks are taken, and a method of an unloaded class must not be asked
  // about.
  LocalFrame frame(jni);
  VmBuffer<jclass> classes(*env);
  Check(env->GetLoadedClasses(classes.OutCount(), classes.Out()), "GetLoadedClasses");
  frame.Admit(classes.items().size());
  budget.Hold(classes.items().size() * kBytesToHoldAClass);

  const ThreadStacks stacks(*env, frame, failing, budget);
  report.threads =
      stacks.Describe(stacks.AffordDepth(share, budget, report),
                      {[&](const jvmtiFrameInfo& at) { return DescribeFrame(jni, *env, at); },
                       [&](jthread thread) { return Identify(jni, *env, thread); },
                       [&](jthread a, jthread b) { return jni.IsSameObject(a, b) == JNI_TRUE; }});
}

}  // namespace heapcensus
