#pragma once

#include <functional>
#include <span>

#include "analysis/leaks/suspects.h"
#include "steps/class_table.h"
#include "steps/origins.h"

namespace heapcensus {

/// What a step works from.
struct StepInput {
  LiveHeap& live;
  const Task& task;
  Host& host;
  const Origins& origins;
  const std::vector<Node>& subjects;
  ClassTable&
      table;  ///< Another step may run meanwhile, so only an Update may change it, or read its figures.
  ClassTable::Choice chosen;
  Grouping grouping;
  bool shows_values;
  const Request& request = task.request;
};

/// Puts a step's result among the findings. One runs at a time.
using Update = std::function<void(Findings&)>;

template <class Member, class Value>
Update Setting(Member Census::*member, Value value) {
  return [member, value = std::move(value)](Findings& findings) { findings.census.*member = value; };
}

/// One part of an analysis. Marking comes before them all, and gives the counts.
struct Step {
  Update (*run)(const StepInput&);
  std::uint64_t (*memory)(const Marks&, Grouping);  ///< An estimate of what it takes beyond the marks.
  std::string_view activity;                        ///< As in "… needs about 5 MiB".
  std::string_view result;              ///< As in "… are missing". Empty if nobody is told that it is.
  std::optional<Command> command = {};  ///< That it is the answer to.
  bool (*is_wanted)(const Task&, const ClassTable&) = nullptr;  ///< If not just by that command.
  Capabilities needs = {};
  bool is_extra = false;  ///< It is left out while the JVM waits.
  bool can_show_values = false;
  bool reads_arrays = false;   ///< Otherwise the helper gives up their contents.
  bool reads_garbage = false;  ///< So it runs before the helper gives that up.
};

/// In the order in which they run, so the last is the first to go when a budget is short.
std::span<const Step> Steps();

/// What a heap must offer for the command to make sense at all.
Capabilities NeedsOf(Command command);

std::uint64_t DominatorsMemory(const Marks& marks, Grouping grouping);
std::uint64_t RetainedMemory(const Marks& marks, Grouping grouping);
std::uint64_t ReferrersMemory(const Marks& marks, Grouping grouping);
std::uint64_t SuspectsMemory(const Marks& marks, Grouping grouping);

// In leak_steps.cc
Update SuspectsStep(const StepInput& in);
Update TreeStep(const StepInput& in);
Update PathsStep(const StepInput& in);
Update LoadersStep(const StepInput& in);
Update NativeMemoryStep(const StepInput& in);
/// For a step that has found these.
Update SettingSuspects(const StepInput& in, std::vector<SuspectFacts> suspects);
// In object_steps.cc
Update SubjectSizesStep(const StepInput& in);
Update SubjectPathsStep(const StepInput& in);
Update ObjectsStep(const StepInput& in);
Update WasteStep(const StepInput& in);
// In process_steps.cc
Update NativeOwnersStep(const StepInput& in);
Update RegionsStep(const StepInput& in);
// In thread_sizes.cc
Update ThreadSizesStep(const StepInput& in);
// In class_steps.cc
Update GroupsStep(const StepInput& in);
Update RetainedStep(const StepInput& in);
Update ReferrersStep(const StepInput& in);
Update ReachableStep(const StepInput& in);
Update LargestInstancesStep(const StepInput& in);
Update ClassHoldersStep(const StepInput& in);

/// How many objects, threads or findings a request lists.
inline std::size_t ObjectsListed(const Request& request) {
  constexpr std::size_t kMost = 1000;
  return request.top == 0 ? kMost : std::min<std::size_t>(request.top, kMost);
}

}  // namespace heapcensus
