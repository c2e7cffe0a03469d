#include "jvmti/gc_counter.h"

#include "base/failure.h"

namespace heapcensus {

GcCounter::GcCounter(JNIEnv& jni) : jni_(jni), held_(jni) {
  if (!Guarded([&] { FindCollectors(); }).ok()) collectors_.clear();
}

void GcCounter::FindCollectors() {
  const LocalFrame frame(jni_);
  const auto checked = [&](auto result) {
    CheckJni(jni_, "finding the collectors");
    return result;
  };
  const auto method = [&](const char* type, const char* name, const char* signature) {
    return checked(jni_.GetMethodID(checked(jni_.FindClass(type)), name, signature));
  };
  jclass factory = checked(jni_.FindClass("java/lang/management/ManagementFactory"));
  jmethodID list =
      checked(jni_.GetStaticMethodID(factory, "getGarbageCollectorMXBeans", "()Ljava/util/List;"));
  jmethodID to_array = method("java/util/List", "toArray", "()[Ljava/lang/Object;");
  jmethodID get_name = method("java/lang/management/MemoryManagerMXBean", "getName", "()Ljava/lang/String;");
  count_ = method("java/lang/management/GarbageCollectorMXBean", "getCollectionCount", "()J");
  jobject beans = checked(jni_.CallStaticObjectMethod(factory, list));
  auto* array = static_cast<jobjectArray>(checked(jni_.CallObjectMethod(beans, to_array)));
  for (jsize i = 0; i < jni_.GetArrayLength(array); ++i) {
    jobject bean = checked(jni_.GetObjectArrayElement(array, i));
    const std::string name =
        TextOf(jni_, static_cast<jstring>(checked(jni_.CallObjectMethod(bean, get_name))));
    if (name.ends_with("Pauses") || name == "G1 Concurrent GC") continue;
    concurrent_ = concurrent_ || name.starts_with("ZGC") || name.starts_with("Shenandoah");
    collectors_.push_back(held_.Hold(bean));
  }
}

std::optional<std::int64_t> GcCounter::Count() const {
  if (collectors_.empty()) return std::nullopt;
  std::int64_t count = 0;
  for (jobject collector : collectors_) {
    count += jni_.CallLongMethod(collector, count_);
    CheckJni(jni_, "getCollectionCount");
  }
  return count;
}

}  // namespace heapcensus
