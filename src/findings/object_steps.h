// The steps, and the parts of steps, that need no loop of their own over the heap.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/classes/field_groups.h"
#include "analysis/leaks/loaders.h"
#include "analysis/leaks/suspects.h"
#include "analysis/passes.h"
#include "findings/findings.h"
#include "findings/origins.h"
#include "findings/query.h"

namespace heapcensus {

/// Each returns what puts its result into the findings.
using Keeper = std::function<void(Findings&)>;

Keeper KeepSuspects(std::vector<SuspectFacts> suspects, const LiveObjects& live, const Origins& origins,
                    bool with_values);
Keeper KeepObjects(Passes& passes, const std::vector<bool>& subject, const Request& request,
                   const Origins& origins, bool with_values);
Keeper KeepPaths(const LiveObjects& live, const Routes& routes, const std::string& class_name,
                 const Origins& origins);
Keeper KeepNativeMemory(LiveObjects& live, Searches& searches, const Request& request);
Keeper KeepFields(const std::optional<FieldsFound>& found);
Keeper KeepLoaders(LiveObjects& live, Searches& searches, const LoaderTable& table,
                   const std::vector<std::uint64_t>& retained, std::uint32_t top);
Keeper KeepSubjectPaths(LiveObjects& live, Searches& searches, const std::vector<Node>& subjects);

/// For each class, the fields that refer to most of its instances.
std::vector<std::vector<FieldUse>> HoldersOfClasses(Passes& passes);

/// The longest list of objects or threads.
inline constexpr std::uint32_t kMostObjects = 1000;
inline std::size_t ObjectsListed(const Request& request) {
  return request.top == 0 ? kMostObjects : std::min(request.top, kMostObjects);
}

}  // namespace heapcensus
