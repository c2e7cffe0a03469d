#pragma once

#include <vector>

#include "heapcensus/request.h"

namespace heapcensus {

/// What is asked about single objects.
enum class Interest {
  kNone,
  kClass,     ///< The one subject is a Class object, and takes the place of `class=`.
  kRetained,  ///< What each retains.
  kPath,      ///< The strong path to each, if there is one.
};

/// A request, and what its caller wants beyond it.
struct Question {
  Request request;
  bool class_may_load_later = false;
  bool wants_suspects = false;  ///< Whatever the command.
  bool wants_all_rows = false;  ///< In Findings, to compare a later report with.
  Interest interest = Interest::kNone;
  /// Global or weak global JNI references, which the engine turns into nodes.
  std::vector<void*> subjects = {};
};

}  // namespace heapcensus
