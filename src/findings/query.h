#pragma once

#include <functional>
#include <limits>

#include "findings/tracking.h"
#include "heapcensus/request.h"

namespace heapcensus {

/// What is asked about single objects, the subjects. They reach the analysis as nodes.
enum class ObjectQuery {
  kNone,
  kClass,     ///< The one subject is a Class object, and takes the place of `class=`.
  kRetained,  ///< What each retains.
  kPath,      ///< The strong path to each, if there is one.
};

class Passes;

/// How to write a heap dump as the last step of an analysis.
struct DumpStep {
  std::function<std::uint64_t(Passes&)> write;  ///< Returns the file's size.
  int descriptor = -1;                          ///< Which that writes to.
  bool has_values = false;
};

/// A request, and what its caller wants beyond it.
struct Query {
  Request request;
  bool class_may_load_later = false;
  bool wants_suspects = false;   ///< Whatever the command.
  bool is_alarm = false;         ///< The heap is full, or nearly.
  bool wants_all_rows = false;   ///< In Findings, to compare a later report with.
  bool only_essentials = false;  ///< The JVM waits meanwhile, so the table of classes gets only counts.
  ObjectQuery about_objects = ObjectQuery::kNone;
  /// How many rows the memory budget allows in a list of classes.
  std::uint64_t max_rows = std::numeric_limits<std::uint64_t>::max();
  std::optional<DumpStep> dump = {};
  /// If allocations are tracked. An engine adds the samples' objects to the end of the subjects.
  std::shared_ptr<const Tracking> tracking = {};
};

}  // namespace heapcensus
