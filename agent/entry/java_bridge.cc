// The native methods of heapcensus.Bridge. The JVM looks for them in agents too, so the jar needs no library
// of its own where the agent is loaded. A jar and an agent may be of different releases: these never change.

#include "agent/core/diagnosed.h"
#include "agent/entry/agent.h"
#include "agent/entry/growth_check.h"
#include "report/formats.h"

namespace heapcensus::agent {
namespace {

jbyteArray Bytes(JNIEnv& jni, std::string_view text) {
  jbyteArray bytes = jni.NewByteArray(static_cast<jsize>(text.size()));
  if (bytes == nullptr) return nullptr;  // With an OutOfMemoryError pending, for the caller.
  jni.SetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()),
                         reinterpret_cast<const jbyte*>(text.data()));
  return bytes;
}

/// Where a step fails, its own exception is pending instead.
void Throw(JNIEnv& jni, const Status& failure) {
  jclass type = jni.FindClass("heapcensus/HeapCensusException");
  jmethodID make = type == nullptr ? nullptr : jni.GetMethodID(type, "<init>", "(I[B)V");
  jbyteArray message = make == nullptr ? nullptr : Bytes(jni, failure.message());
  if (message == nullptr || jni.ExceptionCheck() == JNI_TRUE) return;
  jobject exception = jni.NewObject(type, make, static_cast<jint>(failure.code()), message);
  if (exception != nullptr && jni.Throw(static_cast<jthrowable>(exception)) != JNI_OK)
    Diagnose(failure.message());
}

template <class Work>
auto Bridged(JNIEnv* jni, Work&& work) noexcept {
  decltype(work(std::declval<Jvm>())) value{};
  const Status status = Guarded([&] {
    JavaVM* vm = nullptr;
    if (jni->GetJavaVM(&vm) != JNI_OK) throw std::runtime_error("GetJavaVM failed");
    value = work(Jvm{*vm, *jni});
  });
  if (!status.ok()) Throw(*jni, status);
  return value;
}

/// Weak, so that asking about an object does not hold it.
class WeakRef {
 public:
  WeakRef(JNIEnv& jni, jobject object) : jni_(jni), reference_(jni.NewWeakGlobalRef(object)) {
    CheckJni(jni, "NewWeakGlobalRef");
  }
  WeakRef(WeakRef&&) = delete;
  ~WeakRef() { jni_.DeleteWeakGlobalRef(reference_); }
  jobject get() const { return reference_; }

 private:
  JNIEnv& jni_;
  jweak reference_;
};

/// The program asks for itself, so it accepts the pause, and wants the whole answer or an exception.
Answer AskAbout(Jvm jvm, jobject subject, AboutObjects about_objects, Sort sort = Sort::kSize) {
  Task task;
  task.request.command = Command::kCount;
  task.request.sort = sort;
  task.request.max_pause = kNoTimeLimit;
  task.about_objects = about_objects;
  task.counts_optimised_away = true;
  task.subjects = {subject};
  Inspector& inspector = Agent::Of(jvm.vm).inspector();
  Answer answer = inspector.Run(task, inspector.stopping());
  if (!answer.report.complete) throw Failure(StatusCode::kOverBudget, "{}", answer.report.warnings.back());
  return answer;
}

ClassRow RowOf(Jvm jvm, jclass type, Sort sort) {
  const WeakRef weak(jvm.jni, type);
  const std::vector<ClassRow> rows =
      AskAbout(jvm, weak.get(), AboutObjects::kClass, sort).report.census.classes;
  return rows.empty() ? ClassRow{} : rows[0];
}

jbyteArray PathToReferent(Jvm jvm, jobject reference) {
  JNIEnv& jni = jvm.jni;
  std::optional<WeakRef> weak;
  {
    const LocalFrame frame(jni);
    jfieldID field = jni.GetFieldID(jni.GetObjectClass(reference), "referent", "Ljava/lang/Object;");
    CheckJni(jni, "finding Reference.referent");
    jobject referent = jni.GetObjectField(reference, field);
    if (referent == nullptr) return nullptr;
    weak.emplace(jni, referent);
  }
  const std::optional<RootPath> path = AskAbout(jvm, weak->get(), AboutObjects::kPath).subjects.at(0).path;
  return path ? Bytes(jni, FormatText(*path)) : nullptr;
}

/// An exception of the work's own ends the check, and goes on to the caller.
jbyteArray SteadyGrowth(Jvm jvm, jobject work) {
  JNIEnv& jni = jvm.jni;
  jmethodID run = jni.GetMethodID(jni.GetObjectClass(work), "run", "()V");
  CheckJni(jni, "finding Runnable.run");
  struct WorkFailed {};
  try {
    const std::optional<std::string> text = FindSteadyGrowth(Agent::Of(jvm.vm).inspector(), [&] {
      jni.CallVoidMethod(work, run);
      if (jni.ExceptionCheck() == JNI_TRUE) throw WorkFailed();
    });
    return text ? Bytes(jni, *text) : nullptr;
  } catch (const WorkFailed&) {
    return nullptr;
  }
}

jbyteArray RunRequest(Jvm jvm, jstring request_text) {
  const std::string text = TextOf(jvm.jni, request_text);
  const Result<Request> request = ParseRequest(text);
  ThrowIfFailed(request.status());

  return Bytes(jvm.jni, FormatAnswer(Agent::Of(jvm.vm).Serve(*request, text, {Trigger::kApi, true}),
                                     FormatOf(*request)));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

JNIEXPORT void JNICALL Java_heapcensus_Bridge_probe(JNIEnv* /*jni*/, jclass /*bridge*/) {}

JNIEXPORT jlong JNICALL Java_heapcensus_Bridge_count(JNIEnv* jni, jclass /*bridge*/, jclass type) {
  return Bridged(jni, [&](Jvm jvm) { return static_cast<jlong>(RowOf(jvm, type, Sort::kSize).count); });
}

JNIEXPORT jlong JNICALL Java_heapcensus_Bridge_retainedBytes(JNIEnv* jni, jclass /*bridge*/, jclass type) {
  return Bridged(jni, [&](Jvm jvm) {
    return static_cast<jlong>(RowOf(jvm, type, Sort::kRetained).retained_bytes.value_or(0));
  });
}

JNIEXPORT jlong JNICALL Java_heapcensus_Bridge_retainedBytesOf(JNIEnv* jni, jclass /*bridge*/,
                                                               jobject object) {
  return Bridged(jni, [&](Jvm jvm) {
    // A root changes nothing below it, and the call may be all that holds the object.
    GlobalRefs held(jvm.jni);
    return static_cast<jlong>(
        AskAbout(jvm, held.Hold(object), AboutObjects::kRetained).subjects.at(0).retained_bytes.value());
  });
}

JNIEXPORT jobjectArray JNICALL Java_heapcensus_Bridge_instances(JNIEnv* jni, jclass /*bridge*/, jclass type) {
  return Bridged(jni, [&](Jvm jvm) { return Agent::Of(jvm.vm).inspector().InstancesOf(type); });
}

JNIEXPORT jbyteArray JNICALL Java_heapcensus_Bridge_pathToReferent(JNIEnv* jni, jclass /*bridge*/,
                                                                   jobject reference) {
  return Bridged(jni, [&](Jvm jvm) { return PathToReferent(jvm, reference); });
}

JNIEXPORT jbyteArray JNICALL Java_heapcensus_Bridge_steadyGrowth(JNIEnv* jni, jclass /*bridge*/,
                                                                 jobject work) {
  return Bridged(jni, [&](Jvm jvm) { return SteadyGrowth(jvm, work); });
}

JNIEXPORT jbyteArray JNICALL Java_heapcensus_Bridge_run(JNIEnv* jni, jclass /*bridge*/, jstring request) {
  return Bridged(jni, [&](Jvm jvm) { return RunRequest(jvm, request); });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace heapcensus::agent
