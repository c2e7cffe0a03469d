// What each command means, as steps of the analysis. Marking comes before them all, and gives the counts.

#pragma once

#include <string_view>
#include <vector>

#include "findings/query.h"

namespace heapcensus {

/// In the order in which they run, so the last is the first to go when a budget is short.
enum class Step {
  kSuspects,
  kPaths,
  kLoaders,
  kSubjectSizes,
  kSubjectPaths,
  kObjects,
  kTree,
  kThreadSizes,
  kWaste,
  kSites,
  kGroups,
  kRetained,
  kReferrers,
  kReachable,
  kLargestInstances,
  kClassHolders,
  kNativeMemory,
  kDump
};

/// How much of the heap's memory a step reads. The helper gives up what no step will.
enum class Reads { kObjects, kArrayContentsToo };

struct StepSpec {
  Step step;
  std::string_view result;    ///< As in "… are missing". Empty if nobody is told that it is.
  std::string_view activity;  ///< As in "… needs about 5 MiB".
  Reads reads;
  bool is_essential;  ///< It is what the request is for. The others fill in the table of classes.
};

const StepSpec& SpecOf(Step step);

/// Whether the command's table has all classes, or only those of `class=`.
bool ListsAllClasses(Command command);

/// In their order. `has_rows`: the table is not empty. `has_subject`: there is a class to find referrers of.
std::vector<Step> StepsOf(const Query& query, bool has_rows, bool has_subject);

}  // namespace heapcensus
