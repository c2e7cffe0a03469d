#pragma once

#include <jni.h>
#include <jvmti.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Owners for what JVMTI and JNI lend. Failures are thrown; cleanup never throws, and has nobody to tell.
namespace heapcensus {

/// A JVM, as one attached thread sees it.
struct Jvm {
  JavaVM& vm;
  JNIEnv& jni;
};

/// Throws unless the calling thread is attached.
Jvm AttachedJvm(JavaVM& vm);

void Check(jvmtiError error, std::string_view call);
/// Clears a pending Java exception, and throws if there was one.
void CheckJni(JNIEnv& jni, std::string_view call);

struct DisposeEnv {
  void operator()(jvmtiEnv* env) const noexcept { env->DisposeEnvironment(); }
};
using OwnedEnv = std::unique_ptr<jvmtiEnv, DisposeEnv>;

OwnedEnv NewEnv(JavaVM& vm);
/// An environment that can tag. Disposing of it removes every tag.
OwnedEnv NewTaggingEnv(JavaVM& vm);

jlong TagOf(jvmtiEnv& env, jobject object);

/// An array or string that JVMTI allocates. Must not outlive its environment.
template <class T>
class VmBuffer {
 public:
  explicit VmBuffer(jvmtiEnv& env, T* data = nullptr) : env_(env), data_(data) {}
  VmBuffer(VmBuffer&&) = delete;
  ~VmBuffer() { env_.Deallocate(reinterpret_cast<unsigned char*>(data_)); }

  T** Out() { return &data_; }
  jint* OutCount() { return &count_; }
  const T* data() const { return data_; }
  std::span<T> items() const { return {data_, static_cast<std::size_t>(count_)}; }

 private:
  jvmtiEnv& env_;
  T* data_;
  jint count_ = 0;
};

/// Releases the local references made during its life. Any that were left would count as roots.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv& jni);
  LocalFrame(LocalFrame&&) = delete;
  ~LocalFrame() { jni_.PopLocalFrame(nullptr); }

  /// Accounts for references that JVMTI has just made, which -Xcheck:jni would otherwise warn about.
  void Admit(std::size_t references);

 private:
  JNIEnv& jni_;
};

/// The platform threads, as local references in `frame`.
std::vector<jthread> AllThreads(jvmtiEnv& env, LocalFrame& frame);

class GlobalRefs {
 public:
  explicit GlobalRefs(JNIEnv& jni) : jni_(jni) {}
  GlobalRefs(GlobalRefs&&) = delete;
  ~GlobalRefs();

  jobject Hold(jobject object);

 private:
  JNIEnv& jni_;
  std::vector<jobject> held_;
};

/// Calls `visit(jclass)` for every loaded class, each time within a fresh local frame.
template <class Visit>
void ForEachLoadedClass(JNIEnv& jni, jvmtiEnv& env, Visit&& visit) {
  LocalFrame frame(jni);
  VmBuffer<jclass> classes(env);
  Check(env.GetLoadedClasses(classes.OutCount(), classes.Out()), "GetLoadedClasses");
  frame.Admit(classes.items().size());
  for (jclass each : classes.items()) {
    const LocalFrame inner(jni);
    visit(each);
  }
}

/// In UTF-8, cut to `max_units` UTF-16 units.
std::string TextOf(JNIEnv& jni, jstring text, std::size_t max_units = std::string::npos);

/// The class's name as in Java source.
std::string ClassName(jvmtiEnv& env, jclass type);

}  // namespace heapcensus
