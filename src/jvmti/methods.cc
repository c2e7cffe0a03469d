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

std::string ThreadName(JNIEnv& jni, jvmtiEnv& env, jthread thread) {
  const LocalFrame frame(jni);
  jvmtiThreadInfo info{};
  Check(env.GetThreadInfo(thread, &info), "GetThreadInfo");
  const VmBuffer<char> name(env, info.name);
  return Utf8FromModifiedUtf8(name.data(), kMaxNameLength);
}

}  // namespace heapcensus
