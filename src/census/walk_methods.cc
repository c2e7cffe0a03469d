#include "base/failure.h"
#include "census/jvm_engines.h"
#include "engines/walk/graph_census.h"
#include "engines/walk/shallow_census.h"
#include "hotspot/callback_address.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus {

std::uint64_t JvmEngines::MostLikelyObjects() const {
  return ReadHeapUsage(jvm_.value(), abilities_.walker.env()).used_bytes / 32;
}

Millis JvmEngines::ShallowPause(std::uint64_t objects) const {
  const hotspot::Collector collector = abilities_.survey.collector;
  return EstimateShallowPause(
      objects, collector == hotspot::Collector::kZgc || collector == hotspot::Collector::kShenandoah);
}

Attempt JvmEngines::FullWalk(const Task& task) {
  static constexpr AddressSource kHotSpotAddresses{hotspot::AddressOfObject, hotspot::AddressOfReferrer};
  constexpr std::string_view kWhat = "a full report from the jvmti engine";
  // Not where the snapshot engine has just failed, since the addresses may be why.
  const hotspot::Survey& survey = abilities_.survey;
  const bool by_address = task.request.engine == Engine::kAuto && survey.jdk != 0 && !survey.obstacle.empty();
  budget_.AssessMemory();
  std::uint64_t objects = MostLikelyObjects();
  Millis spare = ShallowPause(objects);  // For the shallow histogram that follows if the walk gives up.
  const auto require_room = [&] {
    budget_.CheckTime();
    const GraphCost graph = EstimateGraphCost(objects, by_address);
    const FrameSearch::Cost search = search_.value().Require(search_->OfWalk());
    budget_.RequirePause(graph.pause + search.pause + spare, kWhat);
    budget_.RequireMemory(graph.memory_bytes + search.bytes, kWhat);
  };
  if (const Status room = Guarded(require_room); !room.ok()) {
    // The heap may hold far fewer objects. Counting them gives that histogram too.
    if (!Guarded([&] { objects = ShallowWalk(task).findings.value().census.totals.count; }).ok())
      ThrowIfFailed(room);
    spare = Millis::zero();
    require_room();
  }
  return GraphCensus(jvm_.value(), task, subjects_, by_address ? &kHotSpotAddresses : nullptr, budget_, spare,
                     guard_);
}

Attempt JvmEngines::ShallowWalk(const Task& task) {
  // A full collection sets aside the header of each object that has a hash, with its address.
  constexpr std::uint64_t kBytesPerHashedObject = 16;
  if (shallow_walk_) return {shallow_walk_, {}};
  const std::uint64_t objects = MostLikelyObjects();
  const FrameSearch::Cost search = search_.value().Require(search_->OfShallowWalk());
  budget_.RequirePause(ShallowPause(objects) + search.pause, "even a shallow histogram");
  if (abilities_.survey.walks_hash_objects)
    budget_.RequireLightMemory(objects * kBytesPerHashedObject,
                               "a JVMTI walk gives every object a hash, for which the next full collection");
  shallow_walk_ = ShallowCensus(jvm_.value(), task, search.bytes, budget_, guard_);
  return {shallow_walk_, {}};
}

}  // namespace heapcensus
