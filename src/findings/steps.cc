#include "findings/steps.h"

#include <array>
#include <cstddef>
#include <set>

namespace heapcensus {
namespace {

constexpr std::array<StepSpec, 9> kSteps{{
    {Step::kSuspects, "suspects", "finding suspects", Reads::kObjects, true},
    {Step::kPaths, "paths", "finding paths", Reads::kObjects, true},
    {Step::kLoaders, "loaders", "finding loaders' retained sizes", Reads::kObjects, true},
    {Step::kSubjectSizes, "the objects' retained sizes", "finding dominators", Reads::kObjects, true},
    {Step::kSubjectPaths, "the objects' paths", "finding paths", Reads::kObjects, true},
    {Step::kRetained, "retained sizes", "finding retained sizes", Reads::kObjects, false},
    {Step::kReferrers, "referrers", "finding referrers", Reads::kObjects, false},
    {Step::kReachable, "reachable sizes", "finding reachable sizes", Reads::kObjects, false},
    {Step::kDirectBuffers, "direct buffers", "finding direct buffers", Reads::kObjects, false},
}};

std::set<Step> StepsOf(Command command) {
  switch (command) {
    case Command::kHistogram:
      return {Step::kRetained, Step::kReferrers};
    case Command::kSuspects:
      return {Step::kSuspects, Step::kRetained, Step::kReferrers, Step::kDirectBuffers};
    case Command::kStats:
      return {Step::kRetained, Step::kReachable};
    case Command::kReferrers:
      return {Step::kReferrers};
    case Command::kPaths:
      return {Step::kPaths};
    case Command::kLoaders:
      return {Step::kLoaders};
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
  if (query.wants_suspects) steps.insert({Step::kSuspects, Step::kDirectBuffers});
  if (query.about_objects == ObjectQuery::kRetained) steps.insert(Step::kSubjectSizes);
  if (query.about_objects == ObjectQuery::kPath) steps.insert(Step::kSubjectPaths);
  if (request.sort == Sort::kRetained) steps.insert(Step::kRetained);
  if (!has_rows) steps.erase(Step::kRetained);
  if (!has_subject || (request.depth == 0 && request.command != Command::kReferrers))
    steps.erase(Step::kReferrers);
  return {steps.begin(), steps.end()};
}

}  // namespace heapcensus
