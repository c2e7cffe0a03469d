#include "census/walk_steps.h"

#include <optional>
#include <string_view>

#include "base/failure.h"
#include "engines/walk/graph_census.h"
#include "engines/walk/shallow_census.h"
#include "hotspot/callback_address.h"

namespace heapcensus {
namespace {

constexpr AddressSource kHotSpotAddresses{hotspot::AddressOfObject, hotspot::AddressOfReferrer};

// A full collection sets aside the header of each object that has a hash, with its address.
constexpr std::uint64_t kBytesPerHashedObject = 16;

}  // namespace

WalkSteps::WalkSteps(Jvm jvm, const Abilities& abilities, FrameSearch& search, Trigger trigger,
                     Budget& budget)
    : jvm_(jvm), abilities_(abilities), search_(search), trigger_(trigger), budget_(budget) {}

std::uint64_t WalkSteps::MostLikelyObjects() const {
  return ReadHeapUsage(jvm_, abilities_.walker.env()).used_bytes / 32;
}

void WalkSteps::RequireRoomForGraph(const Request& request, std::uint64_t objects, Millis spare) {
  constexpr std::string_view kWhat = "a full report from the jvmti engine";
  budget_.CheckTime();
  const GraphCost graph = EstimateGraphCost(objects, AddressesFor(request) != nullptr);
  const FrameSearch::Cost search = search_.OfFollowing(snapshot::OptimisedAway::kRebuild);
  search_.Require(search);
  budget_.RequirePause(graph.pause + search.pause + spare, kWhat);
  budget_.RequireMemory(graph.memory_bytes + search.bytes, kWhat);
}

void WalkSteps::RequireHeap() {
  // The JVM acts on its flags for the first OutOfMemoryError only.
  if (trigger_ != Trigger::kOom) search_.RequireHeapToRebuild();
}

Attempt WalkSteps::Full(const Inquiry& inquiry, Millis spare) {
  if (const Status status = Guarded([&] { RequireHeap(); }); !status.ok()) return {std::nullopt, status};
  Attempt attempt =
      GraphCensus(jvm_, inquiry.query, inquiry.subjects, AddressesFor(inquiry.query.request), budget_, spare);
  if (attempt.findings) {
    attempt.findings->notes.emplace_back(
        "JVMTI hides what only call sites, method handles, hidden classes, loaders' own handles and some "
        "compiled frames hold, so that is not counted");
  }
  return attempt;
}

Attempt WalkSteps::Shallow(const Query& query) {
  Attempt attempt;
  attempt.status = Guarded([&] {
    const std::uint64_t objects = MostLikelyObjects();
    const FrameSearch::Cost search = search_.OfIterating();
    search_.Require(search);
    budget_.RequirePause(ShallowPause(objects) + search.pause, "even a shallow histogram");
    const std::uint64_t hashes = abilities_.survey.walks_hash_objects ? objects * kBytesPerHashedObject : 0;
    if (hashes > 0) {
      budget_.RequireLightMemory(
          hashes, "a JVMTI walk gives every object a hash, for which the next full collection");
    }
    RequireHeap();
    attempt.findings = ShallowCensus(jvm_, query, search.bytes, budget_);
    attempt.findings->notes.emplace_back(kShallowFillersNote);
  });
  return attempt;
}

Millis WalkSteps::ShallowPause(std::uint64_t objects) const {
  const hotspot::Collector collector = abilities_.survey.collector;
  return EstimateShallowPause(
      objects, collector == hotspot::Collector::kZgc || collector == hotspot::Collector::kShenandoah);
}

const AddressSource* WalkSteps::AddressesFor(const Request& request) const {
  // Not where the snapshot engine has just failed, since the addresses may be why.
  const hotspot::Survey& survey = abilities_.survey;
  return request.engine == Engine::kAuto && survey.jdk != 0 && !survey.obstacle.empty() ? &kHotSpotAddresses
                                                                                        : nullptr;
}

}  // namespace heapcensus
