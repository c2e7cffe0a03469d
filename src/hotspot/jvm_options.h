#pragma once

#include <jni.h>

#include <string>
#include <vector>

namespace heapcensus::hotspot {

/// The options that the JVM was started with, whether from its command line, a file or the environment.
/// Empty on another JVM. May be called before the JVM has started.
std::vector<std::string> JvmOptions(JavaVM& vm);

}  // namespace heapcensus::hotspot
