#include "steps/steps.h"

#include <algorithm>
#include <array>

#include "request/grammar.h"

namespace heapcensus {
namespace {

std::uint64_t FewPathsMemory(const Marks& marks, Grouping /*grouping*/) {
  return SuspectsMemory(marks, Grouping::kByLandmarks);
}

std::uint64_t ObjectsMemory(const Marks& marks, Grouping grouping) {
  return DominatorsMemory(marks, grouping) + FewPathsMemory(marks, grouping);
}

bool IsPageOfClasses(const Request& request) {
  return FormatOf(request) == Format::kHtml && ListsAllClasses(request.command);
}

bool WantsRetained(const Task& task, const ClassTable& table) {
  const Request& request = task.request;
  const bool has_column = ListsAllClasses(request.command) || request.command == Command::kStats ||
                          request.sort == Sort::kRetained;
  return table.has_rows() && ((has_column && request.group == GroupBy::kClass) || IsPageOfClasses(request));
}

bool WantsReferrers(const Task& task, const ClassTable& table) {
  const Request& request = task.request;
  // Beside suspects, a reader of text is not told who holds the first row unless asked.
  const bool is_unasked = WantsSuspects(task) && FormatOf(request) == Format::kText &&
                          request.classes.empty() && request.depth == Request().depth;
  return table.has_subject() && !is_unasked &&
         (request.command == Command::kReferrers ||
          (ListsAllClasses(request.command) && request.depth > 0 && request.group == GroupBy::kClass));
}

// NOLINTBEGIN(readability-named-parameter): a row reads better without the names that it has no use for.
constexpr std::array kSteps{
    Step{.run = NativeOwnersStep,
         .memory = FewPathsMemory,
         .activity = "finding the owners of native memory",
         .result = "the owners of native memory",
         .is_wanted = [](const Task& task, const ClassTable&) { return WantsDiagnosis(task); },
         .needs = {.malloc_blocks = true},
         .is_extra = true,
         .reads_garbage = true},
    Step{
        .run = RegionsStep,
        .memory = [](const Marks& marks,
                     Grouping grouping) { return marks.large.empty() ? 0 : FewPathsMemory(marks, grouping); },
        .activity = "finding what is lost in regions",
        .result = "",
        .is_wanted = [](const Task& task, const ClassTable&) { return WantsDiagnosis(task); },
        .needs = {.addresses = true},
        .reads_garbage = true},
    Step{.run = SuspectsStep,
         .memory = SuspectsMemory,
         .activity = "finding suspects",
         .result = "suspects",
         .command = Command::kSuspects,
         .is_wanted = [](const Task& task, const ClassTable&) { return WantsSuspects(task); },
         .can_show_values = true},
    Step{PathsStep,
         [](const Marks& marks, Grouping grouping) {
           return DominatorsMemory(marks, grouping) + marks.total.count * 7 + marks.live.ResidentBytes() * 2;
         },
         "finding paths", "paths", Command::kPaths},
    Step{LoadersStep,
         [](const Marks& marks, Grouping grouping) {
           return std::max(RetainedMemory(marks, grouping), FewPathsMemory(marks, grouping));
         },
         "finding loaders' retained sizes", "loaders", Command::kLoaders},
    Step{SubjectSizesStep,
         DominatorsMemory,
         "finding dominators",
         "the objects' retained sizes",
         {},
         [](const Task& task, const ClassTable&) { return task.about_objects == AboutObjects::kRetained; }},
    Step{SubjectPathsStep,
         FewPathsMemory,
         "finding paths",
         "the objects' paths",
         {},
         [](const Task& task, const ClassTable&) { return task.about_objects == AboutObjects::kPath; }},
    Step{.run = ObjectsStep,
         .memory = FewPathsMemory,
         .activity = "finding dominators",
         .result = "the objects",
         .command = Command::kObjects,
         .can_show_values = true},
    Step{TreeStep, SuspectsMemory, "finding the tree of retainers", "the retainers", Command::kTree},
    Step{ThreadSizesStep, ObjectsMemory, "finding dominators", "the threads", Command::kThreads},
    Step{.run = WasteStep,
         .memory =
             [](const Marks& marks, Grouping grouping) {
               return FewPathsMemory(marks, grouping) + marks.by_class.size() * 1024;
             },
         .activity = "finding waste",
         .result = "the findings on waste",
         .command = Command::kWaste,
         .needs = {.addresses = true},
         .can_show_values = true,
         .reads_arrays = true},
    Step{[](const StepInput& in) { return Setting(&Census::sites, in.origins.OfHeap(in.live)); },
         [](const Marks&, Grouping) { return std::uint64_t{2} << 20; }, "listing sites",
         "the allocation sites", Command::kSites},
    Step{GroupsStep,
         RetainedMemory,
         "finding retained sizes",
         "the groups' retained sizes",
         {},
         [](const Task& task, const ClassTable&) { return task.request.group != GroupBy::kClass; }},
    Step{.run = RetainedStep,
         .memory = RetainedMemory,
         .activity = "finding retained sizes",
         .result = "retained sizes",
         .is_wanted = WantsRetained,
         .is_extra = true},
    Step{.run = ReferrersStep,
         .memory = ReferrersMemory,
         .activity = "finding referrers",
         .result = "referrers",
         .is_wanted = WantsReferrers,
         .is_extra = true},
    Step{.run = ReachableStep,
         .memory = [](const Marks& marks, Grouping) { return marks.live.ResidentBytes(); },
         .activity = "finding reachable sizes",
         .result = "reachable sizes",
         .command = Command::kStats,
         .is_extra = true},
    Step{.run = LargestInstancesStep,
         .memory = DominatorsMemory,
         .activity = "finding dominators",
         .result = "",
         .command = Command::kStats,
         .is_extra = true},
    Step{.run = ClassHoldersStep,
         .memory = [](const Marks& marks, Grouping) { return marks.by_class.size() * 4096; },
         .activity = "counting references",
         .result = "",
         .is_wanted = [](const Task& task, const ClassTable&) { return IsPageOfClasses(task.request); },
         .is_extra = true},
    Step{.run = NativeMemoryStep,
         .memory = FewPathsMemory,
         .activity = "finding memory outside the heap",
         .result = "sizes outside the heap",
         .is_wanted = [](const Task& task, const ClassTable&) { return WantsDiagnosis(task); },
         .needs = {.values = true},
         .is_extra = true},
    Step{.run = [](const StepInput& in) -> Update {
           return [dump = in.task.dump.value().write(in.live)](Findings& findings) { findings.dump = dump; };
         },
         .memory = [](const Marks& marks, Grouping) { return (3 << 20) + marks.by_class.size() * 1024; },
         .activity = "writing the dump",
         .result = "the dump's objects",
         .command = Command::kDump,
         .is_wanted = [](const Task& task, const ClassTable&) { return task.dump.has_value(); },
         .needs = {.addresses = true},
         .is_extra = true},
};
// NOLINTEND(readability-named-parameter)

}  // namespace

std::span<const Step> Steps() { return kSteps; }

Capabilities NeedsOf(Command command) {
  const auto* step = std::ranges::find(kSteps, command, &Step::command);
  return step == kSteps.end() ? Capabilities{} : step->needs;
}

std::uint64_t RetainedMemory(const Marks& marks, Grouping /*grouping*/) {
  return marks.shared_count * 4 + marks.shared.ResidentBytes() * 3 + (1 << 20);
}

std::uint64_t ReferrersMemory(const Marks& marks, Grouping /*grouping*/) {
  return marks.live.ResidentBytes() * 3 / 2;
}

std::uint64_t SuspectsMemory(const Marks& marks, Grouping grouping) {
  constexpr std::uint64_t kSearchBytesPerObject = 32;
  const std::uint64_t fixed = (3 << 20) + marks.by_class.size() * 128;
  if (grouping == Grouping::kByDominators)
    return fixed + DominatorsMemory(marks, grouping) + marks.total.count * kSearchBytesPerObject;
  return fixed +
         std::max(marks.live.ResidentBytes() / 2, marks.shared_count + marks.shared.ResidentBytes() / 2);
}

/// Without the search's own stack, which is as long as the longest list.
std::uint64_t DominatorsMemory(const Marks& marks, Grouping /*grouping*/) {
  return marks.shared_count * 40 + marks.shared.ResidentBytes() * 3 + (1 << 20);
}

}  // namespace heapcensus
