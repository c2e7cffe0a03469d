#pragma once

#include <pthread.h>

#include <string>

#include "heapcensus/request.h"
#include "hotspot/out_of_memory_flags.h"

namespace heapcensus::agent {

/// How the JVM is to end once memory has run out. Its own flag goes before `then=`.
struct JvmEnding {
  hotspot::OutOfMemoryFlags::Action flag = hotspot::OutOfMemoryFlags::Action::kNone;
  Then then = Then::kContinue;
  std::string description;
  pthread_t thread = pthread_self();  ///< The one that a crash report is to show.

  bool is_wanted() const {
    return flag != hotspot::OutOfMemoryFlags::Action::kNone || then != Then::kContinue;
  }

  /// From any thread, and whether or not the JVM is stopped.
  [[noreturn]] void Perform() const noexcept;
};

}  // namespace heapcensus::agent
