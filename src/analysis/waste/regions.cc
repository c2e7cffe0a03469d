#include "analysis/waste/regions.h"

#include "analysis/byte_sampler.h"

namespace heapcensus {
namespace {

bool IsAlone(std::uint64_t bytes, std::uint64_t region, const ObjectModel& model) {
  return static_cast<double>(bytes) > model.shares_regions_up_to * static_cast<double>(region);
}

/// At worst, objects that share a region are all of one size.
std::uint64_t LossOf(std::uint64_t bytes, std::uint64_t region, const ObjectModel& model) {
  return IsAlone(bytes, region, model) ? AlignUp(bytes, region) - bytes : region % bytes / (region / bytes);
}

}  // namespace

std::optional<RegionLoss> FindRegionLoss(LiveHeap& live) {
  constexpr std::uint64_t kLeastThatMatters = 8 << 20;
  constexpr std::uint64_t kLargestRegion = 32 << 20;
  const ObjectModel model = live.Model().value_or(ObjectModel{});
  if (model.region_bytes == 0) return std::nullopt;
  RegionLoss loss;
  loss.region_bytes = model.region_bytes;
  std::vector<Node> alone = live.marks.large;
  std::erase_if(alone, [&](Node node) { return !IsAlone(live.BytesOf(node), model.region_bytes, model); });
  for (const Node node : alone) {
    const Address start = live.AddressOf(node);
    loss.bytes += loss.tails
                      .emplace_back(Range{start + live.BytesOf(node),
                                          start + AlignUp(live.BytesOf(node), model.region_bytes)})
                      .bytes();
  }
  if (loss.bytes < kLeastThatMatters || loss.bytes * 9 < live.total.bytes) return loss;
  ByteSampler sampler(loss.bytes, 64);
  std::vector<Node> samples;
  for (std::size_t i = 0; i < alone.size(); ++i)
    samples.insert(samples.end(), sampler.Pass(loss.tails[i].bytes()), alone[i]);
  loss.holder = HolderSearch(live, {}).Of(samples).all[0];
  loss.usual = loss.holder->trails[0].first.nodes.back();
  for (std::uint64_t region = kLargestRegion; region >= 1 << 20; region /= 2) {
    std::uint64_t then = 0;
    for (const Node node : alone) then += LossOf(live.BytesOf(node), region, model);
    if (then * 4 <= loss.bytes) loss.better_region_bytes = region;
  }
  return loss;
}

}  // namespace heapcensus
