#include "hprof/reader/object_sizes.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

namespace heapcensus::hprof {
namespace {

/// The JDK's class in that lineage that has hidden fields or padding, if any.
std::string_view FamilyOf(const ClassLayout& layout) {
  constexpr std::array<std::string_view, 12> kFamilies{"java.lang.Thread",
                                                       "java.lang.ClassLoader",
                                                       "java.lang.Module",
                                                       "java.lang.InternalError",
                                                       "java.lang.StackFrameInfo",
                                                       "java.lang.invoke.MemberName",
                                                       "java.lang.invoke.ResolvedMethodName",
                                                       "java.lang.invoke.MethodHandleNatives$CallSiteContext",
                                                       "java.util.concurrent.ConcurrentHashMap$CounterCell",
                                                       "java.util.concurrent.atomic.Striped64$Cell",
                                                       "java.util.concurrent.ForkJoinPool",
                                                       "java.util.concurrent.ForkJoinPool$WorkQueue"};
  const auto* found = std::ranges::find_first_of(kFamilies, layout.lineage);
  return found == kFamilies.end() ? "" : *found;
}

std::int64_t Score(const ObjectModel& model, const std::vector<const ClassLayout*>& classes,
                   const Distances& distances) {
  std::int64_t score = 0;
  const auto judge = [&](std::uint64_t size, std::uint64_t distance) {
    score += size == distance ? 1 : size > distance ? -3 : 0;
  };
  for (std::size_t id = 0; id < classes.size(); ++id) {
    if (distances.least_by_class[id] != Distances::kUnknown && FamilyOf(*classes[id]).empty())
      judge(model.InstanceBytes(*classes[id]), distances.least_by_class[id]);
  }
  for (const auto& [type, length, bytes] : distances.arrays) judge(model.ArrayBytes(type, length), bytes);
  return score;
}

}  // namespace

ObjectModel InferModel(ObjectModel likely, const std::vector<const ClassLayout*>& classes,
                       const Distances& distances) {
  ObjectModel best = likely;
  std::int64_t best_score = Score(likely, classes, distances);
  for (const unsigned header : {12U, 16U, 8U}) {
    for (const unsigned reference : {4U, 8U}) {
      for (const bool pads_arrays : {likely.pads_arrays, !likely.pads_arrays}) {
        for (const bool fills_holes : {likely.fills_holes, !likely.fills_holes}) {
          const ObjectModel model{header, reference, likely.alignment, pads_arrays, fills_holes};
          if (const std::int64_t score = Score(model, classes, distances); score > best_score)
            std::tie(best, best_score) = std::tie(model, score);
        }
      }
    }
  }
  return best;
}

std::vector<std::uint64_t> InstanceSizes(const ObjectModel& model,
                                         const std::vector<const ClassLayout*>& classes,
                                         const Distances& distances) {
  constexpr std::uint64_t kMostHiddenBytes = 400;
  std::vector<std::uint64_t> sizes;
  std::map<std::string_view, std::uint64_t> hidden;
  for (std::size_t id = 0; id < classes.size(); ++id) {
    const std::uint64_t least = distances.least_by_class[id];
    const std::uint64_t size = sizes.emplace_back(std::min(model.InstanceBytes(*classes[id]), least));
    if (const std::string_view family = FamilyOf(*classes[id]);
        !family.empty() && least - size <= kMostHiddenBytes) {
      std::uint64_t& known = hidden.emplace(family, least - size).first->second;
      known = std::min(known, least - size);
    }
  }
  for (std::size_t id = 0; id < classes.size(); ++id) {
    const auto family = hidden.find(FamilyOf(*classes[id]));
    if (family == hidden.end()) continue;
    // Hidden fields may fit into one class's padding, and not into another's. Any object is larger than that.
    const std::uint64_t least = distances.least_by_class[id];
    sizes[id] = least <= sizes[id] + family->second + model.alignment ? least : sizes[id] + family->second;
  }
  return sizes;
}

std::uint64_t InferRegionBytes(const std::vector<std::pair<std::uint64_t, std::uint64_t>>& large_arrays) {
  constexpr std::size_t kFewestArrays = 4;
  for (std::uint64_t region = 512 << 20; region >= 1 << 20; region /= 2) {
    std::size_t count = 0;
    const bool all_fit = std::ranges::all_of(large_arrays, [&](const auto& array) {
      return array.second <= region / 2 || (++count, array.first % region == 0);
    });
    if (all_fit && count >= kFewestArrays) return region;
  }
  return 0;
}

}  // namespace heapcensus::hprof
