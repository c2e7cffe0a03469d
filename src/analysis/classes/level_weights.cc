#include "analysis/classes/level_weights.h"

#include <algorithm>

namespace heapcensus {

void LevelWeights::Add(unsigned worker, Node node, std::uint64_t bytes) {
  members_.Insert(node);
  if (parts_.empty()) return;
  Part& part = parts_[worker];
  if (part.runs.empty() || part.runs.back().first / NodeSet::kPageBits != node / NodeSet::kPageBits)
    part.runs.emplace_back(node, part.weights.size());
  if (bytes >= kHuge) part.huge[node] = bytes;
  part.weights.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, kHuge)));
}

void LevelWeights::Seal() {
  if (parts_.empty()) return;
  ranks_.emplace(members_);
  weights_ = MappedVector<std::uint32_t>(members_.Count(), Pages::kDense);
  for (Part& part : parts_) {
    for (std::size_t run = 0; run < part.runs.size(); ++run) {
      const std::size_t end = run + 1 < part.runs.size() ? part.runs[run + 1].second : part.weights.size();
      std::copy(&part.weights[part.runs[run].second], part.weights.begin() + end,
                &weights_[(*ranks_)[part.runs[run].first]]);
    }
    huge_.merge(part.huge);
    part = {};
  }
}

}  // namespace heapcensus
