#include "graph/object_model.h"

#include <algorithm>
#include <utility>

namespace heapcensus {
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

}  // namespace heapcensus
