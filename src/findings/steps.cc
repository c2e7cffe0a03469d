#include "findings/steps.h"

#include <array>
#include <cstddef>
#include <set>

namespace heapcensus {
namespace {

constexpr std::array<StepSpec, 18> kSteps{{
    {Step::kSuspects, "suspects", "finding suspects", Reads::kObjects, true},
    {Step::kPaths, "paths", "finding paths", Reads::kObjects, true},
    {Step::kLoaders, "loaders", "finding loaders' retained sizes", Reads::kObjects, true},
    {Step::kSubjectSizes, "the objects' retained sizes", "finding dominators", Reads::kObjects, true},
    {Step::kSubjectPaths, "the objects' paths", "finding paths", Reads::kObjects, true},
    {Step::kObjects, "the objects", "finding dominators", Reads::kObjects, true},
    {Step::kTree, "the retainers", "finding the tree of retainers", Reads::kObjects, true},
    {Step::kThreadSizes, "the threads", "finding dominators", Reads::kObjects, true},
    {Step::kWaste, "the findings on waste", "finding waste", Reads::kArrayContentsToo, true},
    {Step::kSites, "the allocation sites", "listing sites", Reads::kObjects, true},
    {Step::kGroups, "the groups' retained sizes", "finding retained sizes", Reads::kObjects, true},
    {Step::kRetained, "retained sizes", "finding retained sizes", Reads::kObjects, false},
    {Step::kReferrers, "referrers", "finding referrers", Reads::kObjects, false},
    {Step::kReachable, "reachable sizes", "finding reachable sizes", Reads::kObjects, false},
    {Step::kLargestInstances, "", "finding dominators", Reads::kObjects, false},
    {Step::kClassHolders, "", "counting references", Reads::kObjects, false},
    {Step::kNativeMemory, "sizes outside the heap", "finding memory outside the heap", Reads::kObjects,
     false},
    {Step::kDump, "the dump's objects", "writing the dump", Reads::kObjects, false},
}};

std::set<Step> StepsOf(Command command) {
  switch (command) {
    case Command::kHistogram:
      return {Step::kRetained, Step::kReferrers};
    case Command::kSuspects:
      return {Step::kSuspects, Step::kRetained, Step::kReferrers, Step::kNativeMemory};
    case Command::kStats:
      return {Step::kRetained, Step::kReachable, Step::kLargestInstances};
    case Command::kReferrers:
      return {Step::kReferrers};
    case Command::kPaths:
      return {Step::kPaths};
    case Command::kLoaders:
      return {Step::kLoaders};
    case Command::kObjects:
      return {Step::kObjects};
    case Command::kTree:
      return {Step::kTree};
    case Command::kWaste:
      return {Step::kWaste};
    case Command::kSites:
      return {Step::kSites};
    case Command::kThreads:
      return {Step::kThreadSizes};
    default:
      return {};
  }
}

}  // namespace

const StepSpec& SpecOf(Step step) { return kSteps.at(static_cast<std::size_t>(step)); }

bool ListsAllClasses(Command command) {
  return command == Command::kHistogram || command == Command::kSuspects;
}

std::vector<Step> StepsOf(const Query& query, bool has_rows, bool has_subject) {
  const Request& request = query.request;
  if (request.shallow) return {};
  std::set<Step> steps = StepsOf(request.command);
  if (request.group != GroupBy::kClass) steps = {Step::kGroups};
  if (FormatOf(request) == Format::kHtml && ListsAllClasses(request.command))
    steps.insert({Step::kRetained, Step::kClassHolders});
  if (query.dump) steps.insert(Step::kDump);
  if (query.wants_suspects) steps.insert({Step::kSuspects, Step::kNativeMemory});
  if (query.about_objects == ObjectQuery::kRetained) steps.insert(Step::kSubjectSizes);
  if (query.about_objects == ObjectQuery::kPath) steps.insert(Step::kSubjectPaths);
  if (request.sort == Sort::kRetained && request.group == GroupBy::kClass) steps.insert(Step::kRetained);
  if (!has_rows) steps.erase(Step::kRetained);
  if (!has_subject || (request.depth == 0 && request.command != Command::kReferrers))
    steps.erase(Step::kReferrers);
  // Beside suspects, a reader of text is not told who holds the first row unless asked.
  if (steps.contains(Step::kSuspects) && FormatOf(request) == Format::kText && request.classes.empty() &&
      request.depth == Request().depth)
    steps.erase(Step::kReferrers);
  return {steps.begin(), steps.end()};
}

}  // namespace heapcensus
