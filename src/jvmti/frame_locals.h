#pragma once

#include <vector>

#include "heapcensus/occasion.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// The variables of the current thread's top frame. Their objects are held weakly, so that looking at them
/// adds no root. Any attached thread may destroy this.
class FrameLocals {
 public:
  /// Needs can_access_local_variables.
  FrameLocals(Jvm jvm, jvmtiEnv& env, jmethodID method);
  FrameLocals(FrameLocals&&) = delete;
  ~FrameLocals();

  /// For a method that returns normally.
  void AddReturned(JNIEnv& jni, jvalue value);

  /// References to the objects, in the order of `locals`.
  std::vector<void*> Subjects() const;
  /// `retained` has a figure for each subject, or is empty.
  std::vector<Local> Describe(const std::vector<std::optional<std::uint64_t>>& retained) const;

 private:
  struct Variable {
    Local local;
    jobject reference = nullptr;
  };

  void Read(JNIEnv& jni, jint slot, std::string kind, std::string name, std::string_view signature);
  void ReadWithoutNames(JNIEnv& jni, jint argument_slots);

  JavaVM& vm_;
  jvmtiEnv& env_;
  jmethodID method_;
  std::string signature_;
  std::vector<Variable> variables_;
};

}  // namespace heapcensus
