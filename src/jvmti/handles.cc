#include "jvmti/handles.h"

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {
namespace {

constexpr jint kFrameCapacity = 64;

}  // namespace

Jvm AttachedJvm(JavaVM& vm) {
  JNIEnv* jni = nullptr;
  if (vm.GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) {
    throw Failure(StatusCode::kUnavailable,
                  "this thread is not attached to the JVM; call AttachCurrentThread");
  }
  return {vm, *jni};
}

void Check(jvmtiError error, std::string_view call) {
  if (error == JVMTI_ERROR_NONE) return;
  if (error == JVMTI_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (error == JVMTI_ERROR_WRONG_PHASE) {
    throw Failure(StatusCode::kUnavailable, "the JVM is starting or shutting down; ask while it runs");
  }
  throw Failure(StatusCode::kUnavailable, "the JVM refused {} with JVMTI error {}; please report this", call,
                static_cast<int>(error));
}

void CheckJni(JNIEnv& jni, std::string_view call) {
  if (jni.ExceptionCheck() == JNI_FALSE) return;
  jni.ExceptionClear();
  throw Failure(StatusCode::kUnavailable, "{} threw a Java exception; try again", call);
}

OwnedEnv NewEnv(JavaVM& vm) {
  jvmtiEnv* env = nullptr;
  if (vm.GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2) != JNI_OK) {
    throw Failure(StatusCode::kUnavailable, "this JVM offers no JVMTI now; it must be a running, full JVM");
  }
  return OwnedEnv(env);
}

OwnedEnv NewTaggingEnv(JavaVM& vm) {
  OwnedEnv env = NewEnv(vm);
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  Check(env->AddCapabilities(&capabilities), "the capability to tag objects");
  return env;
}

jlong TagOf(jvmtiEnv& env, jobject object) {
  jlong tag = 0;
  Check(env.GetTag(object, &tag), "GetTag");
  return tag;
}

LocalFrame::LocalFrame(JNIEnv& jni) : jni_(jni) {
  if (jni.PushLocalFrame(kFrameCapacity) == JNI_OK) return;
  jni.ExceptionClear();
  throw std::bad_alloc();
}

void LocalFrame::Admit(std::size_t references) {
  // HotSpot declines more than 65,536, but the references exist already and stay valid.
  if (jni_.EnsureLocalCapacity(static_cast<jint>(references) + kFrameCapacity) != JNI_OK)
    jni_.ExceptionClear();
}

std::vector<jthread> AllThreads(jvmtiEnv& env, LocalFrame& frame) {
  VmBuffer<jthread> threads(env);
  Check(env.GetAllThreads(threads.OutCount(), threads.Out()), "GetAllThreads");
  frame.Admit(threads.items().size());
  return {threads.items().begin(), threads.items().end()};
}

GlobalRefs::~GlobalRefs() {
  for (jobject each : held_) jni_.DeleteGlobalRef(each);
}

jobject GlobalRefs::Hold(jobject object) {
  jobject& slot = held_.emplace_back();
  slot = jni_.NewGlobalRef(object);
  if (slot == nullptr) throw std::bad_alloc();
  return slot;
}

std::string TextOf(JNIEnv& jni, jstring text, std::size_t max_units) {
  std::u16string units(std::min(static_cast<std::size_t>(jni.GetStringLength(text)), max_units), 0);
  jni.GetStringRegion(text, 0, static_cast<jsize>(units.size()), reinterpret_cast<jchar*>(units.data()));
  CheckJni(jni, "reading a string");
  return Utf8FromUtf16(units);
}

std::string ClassName(jvmtiEnv& env, jclass type) {
  VmBuffer<char> signature(env);
  Check(env.GetClassSignature(type, signature.Out(), nullptr), "GetClassSignature");
  return JavaNameOfSignature(Utf8FromModifiedUtf8(signature.data()));
}

}  // namespace heapcensus
