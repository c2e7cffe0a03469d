// Counts a class's instances with each of JVMTI's heap iterators, sharing no code with the product.

#include <jvmti.h>

#include <string>

namespace {

constexpr jlong kClassTag = 1;
constexpr jlong kSeenTag = 2;

void Count(jlong class_tag, jlong* tag, void* count) {
  if (class_tag != kClassTag || *tag == kSeenTag) return;
  *tag = kSeenTag;
  ++*static_cast<jint*>(count);
}

jvmtiError Iterate(jvmtiEnv& env, const std::string& function, jclass type, jint& count) {
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = [](jlong class_tag, jlong, jlong* tag, jint, void* data) -> jint {
    Count(class_tag, tag, data);
    return 0;
  };
  callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind, const jvmtiHeapReferenceInfo*,
                                         jlong class_tag, jlong, jlong, jlong* tag, jlong*, jint,
                                         void* data) -> jint {
    Count(class_tag, tag, data);
    return JVMTI_VISIT_OBJECTS;
  };
  const auto on_object = [](jlong class_tag, jlong, jlong* tag, void* data) {
    Count(class_tag, tag, data);
    return JVMTI_ITERATION_CONTINUE;
  };
  const auto on_local = [](jvmtiHeapRootKind, jlong class_tag, jlong, jlong* tag, jlong, jint, jmethodID,
                           jint, void* data) {
    Count(class_tag, tag, data);
    return JVMTI_ITERATION_CONTINUE;
  };
  const auto on_field = [](jvmtiObjectReferenceKind, jlong class_tag, jlong, jlong* tag, jlong, jint,
                           void* data) {
    Count(class_tag, tag, data);
    return JVMTI_ITERATION_CONTINUE;
  };
  if (function == "IterateThroughHeap") return env.IterateThroughHeap(0, nullptr, &callbacks, &count);
  if (function == "FollowReferences") return env.FollowReferences(0, nullptr, nullptr, &callbacks, &count);
  if (function == "IterateOverHeap") return env.IterateOverHeap(JVMTI_HEAP_OBJECT_EITHER, on_object, &count);
  if (function == "IterateOverInstancesOfClass") {
    return env.IterateOverInstancesOfClass(type, JVMTI_HEAP_OBJECT_EITHER, on_object, &count);
  }
  if (function == "IterateOverReachableObjects")
    return env.IterateOverReachableObjects(nullptr, on_local, on_field, &count);
  return JVMTI_ERROR_ILLEGAL_ARGUMENT;
}

}  // namespace

/// -1 on any error.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" JNIEXPORT jint JNICALL Java_ScalarReplaced_iterate(JNIEnv* jni, jclass /*owner*/, jstring name,
                                                              jclass type) {
  JavaVM* vm = nullptr;
  jvmtiEnv* env = nullptr;
  if (jni->GetJavaVM(&vm) != JNI_OK ||
      vm->GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2) != JNI_OK)
    return -1;
  std::string function(static_cast<std::size_t>(jni->GetStringUTFLength(name)), 0);
  jni->GetStringUTFRegion(name, 0, jni->GetStringLength(name), function.data());
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  jint count = 0;
  const bool counted = env->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
                       env->SetTag(type, kClassTag) == JVMTI_ERROR_NONE &&
                       Iterate(*env, function, type, count) == JVMTI_ERROR_NONE;
  return env->DisposeEnvironment() == JVMTI_ERROR_NONE && counted ? count : -1;
}
