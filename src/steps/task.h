#pragma once

#include <functional>
#include <limits>

#include "heapcensus/report.h"
#include "heapcensus/request.h"
#include "steps/tracking.h"

namespace heapcensus {

/// What is asked about single objects, the subjects. They reach the analysis as nodes.
enum class AboutObjects {
  kNone,
  kClass,     ///< The one subject is a Class object, and takes the place of `class=`.
  kRetained,  ///< What each retains.
  kPath,      ///< The strong path to each, if there is one.
};

class LiveHeap;
namespace native {
class Account;
struct Outline;
}  // namespace native

/// A JNI reference. This layer only passes it on.
using ObjectHandle = void*;

/// A heap dump that has been written whole.
struct WrittenDump {
  std::uint64_t bytes = 0;
  std::uint64_t arrays_cut = 0;  ///< They are too long for the format.
};

/// How to write a heap dump as the last step of an analysis.
struct DumpStep {
  std::function<WrittenDump(LiveHeap&)> write;
  int descriptor = -1;  ///< Which that writes to.
  bool has_values = false;
};

/// A request, and what its caller wants beyond it.
struct Task {
  Request request;
  bool class_may_load_later = false;
  bool wants_suspects = false;   ///< Whatever the command.
  bool is_alarm = false;         ///< The heap is full, or nearly.
  bool wants_all_rows = false;   ///< In Findings, to compare a later report with.
  bool only_essentials = false;  ///< The JVM waits meanwhile, so the table of classes gets only counts.
  /// A program or a hook that asks about its own objects expects those of its source code.
  bool counts_optimised_away = false;
  AboutObjects about_objects = AboutObjects::kNone;
  /// How many rows the memory budget allows in a list of classes.
  std::uint64_t max_rows = std::numeric_limits<std::uint64_t>::max();
  std::optional<DumpStep> dump = {};
  /// If allocations are tracked. An engine adds the samples' objects to the end of the subjects.
  std::shared_ptr<const Tracking> tracking = {};

  // For a live JVM.
  Trigger trigger = Trigger::kApi;
  std::string main = {};                    ///< Its main class or jar.
  std::vector<ObjectHandle> subjects = {};  ///< Global or weak references.
  /// The report gets a thread dump too, and is still made if that or the census fails.
  bool adds_threads = false;
  ObjectHandle failing_thread = nullptr;  ///< Marked in that dump.
  /// If the report has an account of the process, what is known of that before the fork.
  const native::Outline* outline = nullptr;
};

inline bool WantsSuspects(const Task& task) {
  return task.wants_suspects || task.request.command == Command::kSuspects;
}

inline bool WantsDiagnosis(const Task& task) {
  return WantsSuspects(task) || task.request.command == Command::kMemory;
}

}  // namespace heapcensus
