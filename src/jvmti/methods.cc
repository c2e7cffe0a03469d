#include "jvmti/methods.h"

#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {

std::string MethodName(JNIEnv& jni, jvmtiEnv& env, jmethodID method) {
  if (method == nullptr) return "";
  const LocalFrame frame(jni);
  jclass type = nullptr;
  const jvmtiError error = env.GetMethodDeclaringClass(method, &type);
  if (error == JVMTI_ERROR_INVALID_METHODID) return "";
  Check(error, "GetMethodDeclaringClass");
  VmBuffer<char> name(env);
  Check(env.GetMethodName(method, name.Out(), nullptr, nullptr), "GetMethodName");
  return ClassName(env, type) + '.' + Utf8FromModifiedUtf8(name.data());
}

std::string SourceFileName(jvmtiEnv& env, jclass type) {
  VmBuffer<char> name(env);
  const jvmtiError error = env.GetSourceFileName(type, name.Out());
  if (error == JVMTI_ERROR_ABSENT_INFORMATION) return "";
  Check(error, "GetSourceFileName");
  return Utf8FromModifiedUtf8(name.data());
}

StackFrame DescribeFrame(JNIEnv& jni, jvmtiEnv& env, const jvmtiFrameInfo& at) {
  StackFrame described{MethodName(jni, env, at.method), "", std::nullopt, at.location < 0};
  if (described.method.empty()) return described;
  const LocalFrame frame(jni);
  jclass type = nullptr;
  Check(env.GetMethodDeclaringClass(at.method, &type), "GetMethodDeclaringClass");
  described.file = SourceFileName(env, type);
  if (described.native) return described;
  VmBuffer<jvmtiLineNumberEntry> lines(env);
  const jvmtiError error = env.GetLineNumberTable(at.method, lines.OutCount(), lines.Out());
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

std::string ThreadName(JNIEnv& jni, jvmtiEnv& env, jthread thread) {
  const LocalFrame frame(jni);
  jvmtiThreadInfo info{};
  Check(env.GetThreadInfo(thread, &info), "GetThreadInfo");
  const VmBuffer<char> name(env, info.name);
  return Utf8FromModifiedUtf8(name.data(), kMaxNameLength);
}

}  // namespace heapcensus
