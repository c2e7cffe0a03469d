#include "dumps/object_sizes.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

namespace heapcensus::dumps {
namespace {

std::uint64_t RoundUp(std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

/// Places fields as HotSpot does: each at a multiple of its width, in the smallest hole that it fits.
class FieldPlacer {
 public:
  explicit FieldPlacer(std::uint64_t start) : end_(start) {}

  void Place(std::uint64_t width) {
    auto best = holes_.end();
    for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
      const bool fits = RoundUp(hole->first, width) + width <= hole->second;
      if (fits && (best == holes_.end() || hole->second - hole->first < best->second - best->first))
        best = hole;
    }
    const std::pair<std::uint64_t, std::uint64_t> room =
        best == holes_.end() ? std::pair(end_, RoundUp(end_, width) + width) : *best;
    if (best != holes_.end()) holes_.erase(best);
    const std::uint64_t start = RoundUp(room.first, width);
    if (start > room.first) holes_.emplace_back(room.first, start);
    if (start + width < room.second) holes_.emplace_back(start + width, room.second);
    end_ = std::max(end_, start + width);
  }

  /// No later field goes before the next multiple of `unit`.
  void Close(std::uint64_t unit) {
    holes_.clear();
    end_ = RoundUp(end_, unit);
  }

  std::uint64_t end() const { return end_; }

 private:
  std::uint64_t end_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> holes_;
};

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
  for (const auto& [type, length, bytes] : distances.arrays)
    judge(model.Aligned(model.ArrayHeader(type) + std::uint64_t{length} * model.WidthOf(type)), bytes);
  return score;
}

}  // namespace

std::uint64_t ObjectModel::InstanceBytes(const ClassLayout& layout) const {
  FieldPlacer placer(header);
  for (auto end = layout.fields.rbegin(); end != layout.fields.rend();) {
    const auto begin = end;
    end = std::find_if(begin, layout.fields.rend(),
                       [&](const FieldSpec& field) { return field.declarer != begin->declarer; });
    // The widest primitives first, and references last.
    for (const unsigned width : {8U, 4U, 2U, 1U, 0U}) {
      for (auto field = begin; field != end; ++field) {
        if ((field->type == ValueType::kReference ? 0 : WidthOf(field->type)) == width)
          placer.Place(WidthOf(field->type));
      }
    }
    if (!fills_holes) placer.Close(reference);
  }
  return Aligned(placer.end());
}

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

}  // namespace heapcensus::dumps
