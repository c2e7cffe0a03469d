#include "jvmti/fields.h"

#include <algorithm>

#include "base/text.h"

namespace heapcensus {
namespace {

/// Calls `visit` with `type` and then each superclass.
template <class Visit>
void ForEachUpwards(JNIEnv& jni, jclass type, Visit&& visit) {
  auto* at = static_cast<jclass>(jni.NewLocalRef(type));
  while (at != nullptr) {
    visit(at);
    jclass super = jni.GetSuperclass(at);
    jni.DeleteLocalRef(at);
    at = super;
  }
}

}  // namespace

std::vector<Field> DeclaredFields(jvmtiEnv& env, jclass type) {
  VmBuffer<jfieldID> ids(env);
  const jvmtiError error = env.GetClassFields(type, ids.OutCount(), ids.Out());
  if (error == JVMTI_ERROR_CLASS_NOT_PREPARED) return {};
  Check(error, "GetClassFields");
  std::vector<Field> fields;
  for (jfieldID id : ids.items()) {
    VmBuffer<char> name(env);
    VmBuffer<char> signature(env);
    jint modifiers = 0;
    Check(env.GetFieldName(type, id, name.Out(), signature.Out(), nullptr), "GetFieldName");
    Check(env.GetFieldModifiers(type, id, &modifiers), "GetFieldModifiers");
    const bool reference = signature.data()[0] == 'L' || signature.data()[0] == '[';
    fields.push_back(
        {id, Utf8FromModifiedUtf8(name.data()), reference && (modifiers & kStaticModifier) == 0});
  }
  return fields;
}

std::uint32_t FirstFieldIndex(JNIEnv& jni, jvmtiEnv& env, jclass type) {
  GlobalRefs held(jni);
  std::vector<jclass> interfaces;
  const auto add_interfaces_of = [&](jclass implementer) {
    LocalFrame frame(jni);
    VmBuffer<jclass> direct(env);
    const jvmtiError error = env.GetImplementedInterfaces(implementer, direct.OutCount(), direct.Out());
    if (error == JVMTI_ERROR_CLASS_NOT_PREPARED) return;
    Check(error, "GetImplementedInterfaces");
    frame.Admit(direct.items().size());
    for (jclass each : direct.items()) {
      const auto same = [&](jclass known) { return jni.IsSameObject(known, each) == JNI_TRUE; };
      if (std::none_of(interfaces.begin(), interfaces.end(), same)) {
        interfaces.push_back(static_cast<jclass>(held.Hold(each)));
      }
    }
  };
  ForEachUpwards(jni, type, add_interfaces_of);
  std::size_t count = 0;
  for (std::size_t done = 0; done != interfaces.size();) {
    jclass next = interfaces[done++];
    add_interfaces_of(next);
    count += DeclaredFields(env, next).size();
  }
  return static_cast<std::uint32_t>(count);
}

std::vector<std::string> FieldNamesByIndex(JNIEnv& jni, jvmtiEnv& env, jclass type) {
  std::vector<std::string> names;  // Backwards, until the end.
  ForEachUpwards(jni, type, [&](jclass declarer) {
    const std::vector<Field> fields = DeclaredFields(env, declarer);
    for (auto it = fields.rbegin(); it != fields.rend(); ++it) names.push_back(it->name);
  });
  names.resize(names.size() + FirstFieldIndex(jni, env, type));
  std::reverse(names.begin(), names.end());
  return names;
}

std::vector<std::string> Lineage(JNIEnv& jni, jvmtiEnv& env, jclass type) {
  std::vector<std::string> names;
  ForEachUpwards(jni, type, [&](jclass each) { names.push_back(ClassName(env, each)); });
  return names;
}

}  // namespace heapcensus
