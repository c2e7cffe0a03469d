#pragma once

#include <string>

#include "heapcensus/occasion.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// `com.acme.Batch.run`; empty for null, and for a method whose class is gone.
std::string MethodName(JNIEnv& jni, jvmtiEnv& env, jmethodID method);

/// Empty if the class was compiled without it. Needs can_get_source_file_name.
std::string SourceFileName(jvmtiEnv& env, jclass type);

/// Its class must not be unloaded meanwhile. Needs can_get_line_numbers too.
StackFrame DescribeFrame(JNIEnv& jni, jvmtiEnv& env, const jvmtiFrameInfo& at);
/// A platform or virtual thread's name.
std::string ThreadName(JNIEnv& jni, jvmtiEnv& env, jthread thread);

}  // namespace heapcensus
