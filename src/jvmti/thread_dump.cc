#include "jvmti/thread_dump.h"

#include <algorithm>
#include <map>

#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/methods.h"

namespace heapcensus {
namespace {

constexpr jint kMaxFrames = 256;

const char* StateName(jint state) {
  switch (state & JVMTI_JAVA_LANG_THREAD_STATE_MASK) {
    case JVMTI_JAVA_LANG_THREAD_STATE_NEW:
      return "NEW";
    case JVMTI_JAVA_LANG_THREAD_STATE_TERMINATED:
      return "TERMINATED";
    case JVMTI_JAVA_LANG_THREAD_STATE_BLOCKED:
      return "BLOCKED";
    case JVMTI_JAVA_LANG_THREAD_STATE_WAITING:
      return "WAITING";
    case JVMTI_JAVA_LANG_THREAD_STATE_TIMED_WAITING:
      return "TIMED_WAITING";
    default:
      return "RUNNABLE";
  }
}

class Dumper {
 public:
  explicit Dumper(Jvm jvm) : jni_(jvm.jni), env_(NewEnv(jvm.vm)), classes_(jvm.jni) {
    jvmtiCapabilities capabilities{};
    capabilities.can_get_source_file_name = 1;
    capabilities.can_get_line_numbers = 1;
    Check(env_->AddCapabilities(&capabilities), "the capability to read line numbers");
  }

  std::vector<ThreadRow> Dump(jthread failing) {
    LocalFrame frame(jni_);
    // The threads run on once their stacks are taken, and a method of an unloaded class must not be asked
    // about.
    ForEachLoadedClass(jni_, *env_, [&](jclass type) { classes_.Hold(type); });
    VmBuffer<jvmtiStackInfo> stacks(*env_);
    Check(env_->GetAllStackTraces(kMaxFrames + 1, stacks.Out(), stacks.OutCount()), "GetAllStackTraces");
    frame.Admit(stacks.items().size());
    std::vector<ThreadRow> rows;
    if (failing != nullptr) {
      std::vector<jvmtiFrameInfo> frames(kMaxFrames + 1);
      jvmtiStackInfo stack{failing, 0, frames.data(), 0};
      Check(env_->GetThreadState(failing, &stack.state), "GetThreadState");
      const jvmtiError error =
          env_->GetStackTrace(failing, 0, kMaxFrames + 1, frames.data(), &stack.frame_count);
      if (error != JVMTI_ERROR_THREAD_NOT_ALIVE) Check(error, "GetStackTrace");
      rows.push_back(Describe(stack));
      rows.back().failing = true;
    }
    for (const jvmtiStackInfo& stack : stacks.items()) {
      if (jni_.IsSameObject(stack.thread, failing) == JNI_FALSE) rows.push_back(Describe(stack));
    }
    return rows;
  }

 private:
  ThreadRow Describe(const jvmtiStackInfo& stack) {
    const LocalFrame frame(jni_);
    jvmtiThreadInfo info{};
    Check(env_->GetThreadInfo(stack.thread, &info), "GetThreadInfo");
    const VmBuffer<char> name(*env_, info.name);
    ThreadRow row{Utf8FromModifiedUtf8(name.data(), kMaxNameLength),
                  StateName(stack.state),
                  info.is_daemon == JNI_TRUE,
                  false,
                  stack.frame_count > kMaxFrames,
                  {}};
    for (jint i = 0; i < std::min(stack.frame_count, kMaxFrames); ++i) {
      const jvmtiFrameInfo& at = stack.frame_buffer[i];
      const auto [known, is_new] = frames_.try_emplace({at.method, at.location});
      if (is_new) known->second = Describe(at);
      row.frames.push_back(known->second);
    }
    return row;
  }

  StackFrame Describe(const jvmtiFrameInfo& at) {
    StackFrame described{MethodName(jni_, *env_, at.method), "", std::nullopt, at.location < 0};
    if (described.method.empty()) return {"(a method that is gone)", "", std::nullopt, false};
    const LocalFrame frame(jni_);
    jclass type = nullptr;
    Check(env_->GetMethodDeclaringClass(at.method, &type), "GetMethodDeclaringClass");
    described.file = SourceFileName(*env_, type);
    if (described.native) return described;
    VmBuffer<jvmtiLineNumberEntry> lines(*env_);
    const jvmtiError error = env_->GetLineNumberTable(at.method, lines.OutCount(), lines.Out());
    if (error == JVMTI_ERROR_ABSENT_INFORMATION) return described;
    Check(error, "GetLineNumberTable");
    jlocation best = -1;  // The table is in no order.
    for (const jvmtiLineNumberEntry& entry : lines.items()) {
      if (entry.start_location > at.location || entry.start_location < best) continue;
      best = entry.start_location;
      described.line = entry.line_number;
    }
    return described;
  }

  JNIEnv& jni_;
  OwnedEnv env_;
  GlobalRefs classes_;
  std::map<std::pair<jmethodID, jlocation>, StackFrame> frames_;
};

}  // namespace

std::vector<ThreadRow> DumpThreads(Jvm jvm, jthread failing) { return Dumper(jvm).Dump(failing); }

}  // namespace heapcensus
