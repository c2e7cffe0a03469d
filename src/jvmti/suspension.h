#pragma once

#include <vector>

#include "jvmti/handles.h"

namespace heapcensus {

/// Keeps all other platform threads from running Java code while it lives, as far as the JVM allows: a
/// debugger may have taken that right, and a virtual thread cannot tell which of them carries it.
class Suspension {
 public:
  /// Leaves a local reference to each thread in `frame`.
  Suspension(Jvm jvm, LocalFrame& frame);
  Suspension(Suspension&&) = delete;
  ~Suspension();

 private:
  OwnedEnv env_;
  std::vector<jthread> threads_;
  std::vector<jvmtiError> results_;
};

}  // namespace heapcensus
