#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/classes/reachable.h"
#include "analysis/classes/referrers.h"
#include "analysis/leaks/holders.h"
#include "analysis/leaks/loaders.h"
#include "analysis/leaks/suspect_search.h"
#include "base/failure.h"
#include "findings/class_table.h"
#include "findings/host.h"
#include "findings/referrer_text.h"
#include "findings/route_text.h"
#include "findings/suspect_text.h"
#include "request/grammar.h"

namespace heapcensus {

/// Answers a query about a heap, and publishes the findings after each step. The last that it publishes miss
/// nothing, unless it throws. A step that does not fit in memory is passed over, and its failure is thrown at
/// the end.
template <HeapGraph Heap>
class Analysis {
 public:
  /// `subjects` are the nodes of the query's subjects; kNoNode for one that is gone.
  Analysis(const Heap& heap, const Query& query, Host& host, std::vector<Node> subjects = {})
      : heap_(heap),
        query_(query),
        request_(query.request),
        host_(host),
        subjects_(std::move(subjects)),
        marks_(Mark(heap, host)),
        table_(query, DescribeClasses(), marks_.by_class, SubjectClass()),
        to_do_(table_.Steps()) {
    if (!kKnowsDirectBuffers) std::erase(to_do_, Step::kDirectBuffers);
  }

  void Run() {
    Publish();
    if (to_do_.empty()) return;
    std::vector<Step> steps = to_do_;
    host_.Marked(marks_.live,
                 SpecOf(std::ranges::max(steps, {}, [](Step step) { return SpecOf(step).reads; })).reads);
    if (query_.only_essentials &&
        std::erase_if(steps, [](Step step) { return !SpecOf(step).is_essential; }) > 0) {
      refusal_ = {StatusCode::kOverBudget, "they would have made the pause longer"};
    }
    grouping_ = ChooseGrouping();
    RunInLanes(steps);
    ThrowIfFailed(refusal_);
  }

 private:
  /// Only a heap that can read a field's value knows its direct buffers' sizes.
  static constexpr bool kKnowsDirectBuffers = requires(const Heap& heap) { heap.DirectBufferBytes(Node{}); };
  static constexpr std::string_view kDirectBuffer = "java.nio.DirectByteBuffer";
  // More would bury the rest of the report.
  static constexpr std::uint32_t kBufferOwnersShown = 5;

  std::vector<ClassInfo> DescribeClasses() const {
    std::vector<ClassInfo> classes;
    classes.reserve(heap_.ClassCount());
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) classes.push_back(heap_.Describe(id));
    return classes;
  }

  std::optional<ClassId> SubjectClass() const {
    if (query_.about_objects != ObjectQuery::kClass || subjects_.at(0) == kNoNode) return std::nullopt;
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) {
      if (heap_.ClassObject(id) == subjects_[0]) return id;
    }
    return std::nullopt;
  }

  /// The exact tree is worth its time on a small heap, and where it is drawn.
  Grouping ChooseGrouping() {
    constexpr std::uint64_t kFewObjects = 1'000'000;
    if (std::ranges::count(to_do_, Step::kSuspects) == 0) return Grouping::kByLandmarks;
    const bool pays =
        marks_.total.count <= kFewObjects || (IsDrawn(FormatOf(request_)) && !query_.only_essentials);
    return pays && EstimateSuspectsMemory(marks_, Grouping::kByDominators) <= host_.SpareBytes() / 2
               ? Grouping::kByDominators
               : Grouping::kByLandmarks;
  }

  std::uint64_t MemoryOf(Step step) const {
    const std::uint64_t few_paths = EstimateSuspectsMemory(marks_, Grouping::kByLandmarks);
    switch (step) {
      case Step::kSuspects:
        return EstimateSuspectsMemory(marks_, grouping_);
      case Step::kPaths:
        return EstimateDominatorsMemory(marks_) + EstimatePathsMemory(marks_);
      case Step::kLoaders:
        return std::max(EstimateRetainedMemory(marks_), few_paths);
      case Step::kSubjectSizes:
        return EstimateDominatorsMemory(marks_);
      case Step::kRetained:
        return EstimateRetainedMemory(marks_);
      case Step::kReferrers:
        return EstimateReferrersMemory(marks_, heap_.SpareNodeBits());
      case Step::kReachable:
        return marks_.live.ResidentBytes();
      default:
        return few_paths;
    }
  }

  /// Retained sizes run on one thread, so where there is room the other steps run beside them, unless they
  /// must wait for the rows that those sizes choose.
  void RunInLanes(const std::vector<Step>& steps) {
    std::array<std::vector<Step>, 2> lanes;
    std::array<std::uint64_t, 2> bytes{};
    for (const Step step : steps) {
      const bool waits =
          request_.sort == Sort::kRetained && (step == Step::kReferrers || step == Step::kReachable);
      const std::size_t lane = step == Step::kRetained || waits ? 1 : 0;
      lanes.at(lane).push_back(step);
      bytes.at(lane) = std::max(bytes.at(lane), MemoryOf(step));
    }
    if (host_.Threads() < 2 || lanes[0].empty() || lanes[1].empty() ||
        bytes[0] + bytes[1] > host_.SpareBytes() / 2) {
      for (const Step step : steps) RunStep(heap_, step, true);
      return;
    }
    host_.Parallel(2, [&](Supervisor::Hand hand) {
      for (const Step step : lanes.at(hand.index)) RunStep(heap_.ForThread(hand.reader), step, false);
    });
  }

  void RunStep(const Heap& heap, Step step, bool check_memory) {
    if (check_memory) {
      const Status room = Guarded([&] { host_.RequireMemory(MemoryOf(step), SpecOf(step).activity); });
      if (refusal_.ok()) refusal_ = room;
      if (!room.ok()) return;
    }
    const std::function<void()> keep = SpecOf(step).is_essential || step == Step::kDirectBuffers
                                           ? FindHolders(heap, step)
                                           : FindClassFigures(heap, step);
    const std::lock_guard lock(mutex_);
    keep();
    std::erase(to_do_, step);
    Publish();
  }

  // These two return what puts their result into the findings.

  std::function<void()> FindClassFigures(const Heap& heap, Step step) {
    if (step == Step::kRetained)
      return [this, bytes = RetainedBytes(heap, marks_, host_)] { table_.SetRetained(bytes); };
    std::unique_lock lock(mutex_);
    const std::vector<bool> subject = table_.Subject();
    const std::vector<ClassId> shown = table_.Shown();
    lock.unlock();
    if (step == Step::kReferrers) {
      const ReferrersFound found = ReferrerSearch<Heap>(heap, marks_, host_).Run(subject, request_.depth);
      return [this, referrers = ReferrersOf(found, table_.classes(), request_.top)] {
        table_.SetReferrers(referrers);
      };
    }
    std::vector<std::uint64_t> reachable(heap.ClassCount());
    for (const ClassId id : shown) reachable[id] = ReachableBytes(heap, marks_, id, host_);
    return [this, reachable] { table_.SetReachable(reachable); };
  }

  std::function<void()> FindHolders(const Heap& heap, Step step) {
    LiveHeap<Heap> live(heap, marks_, table_.classes(), host_);
    Census& census = found_.census;
    switch (step) {
      case Step::kSuspects:
        return FindSuspects(live);
      case Step::kPaths: {
        std::unique_lock lock(mutex_);
        const std::vector<bool> subject = table_.Subject();
        const std::string name = table_.SubjectName();
        lock.unlock();
        return [&census, paths = PathsOf(RoutesToInstances(live, subject, request_.top), name)] {
          census.paths = paths;
        };
      }
      case Step::kLoaders:
        return [&census, loaders = FindLoaders(live)] { census.loaders = loaders; };
      case Step::kDirectBuffers:
        return [&census, buffers = FindDirectBuffers(live)] { census.direct_buffers = buffers; };
      default:
        return [this, subjects = Examine(live, step)] { found_.subjects = subjects; };
    }
  }

  std::function<void()> FindSuspects(LiveHeap<Heap>& live) {
    constexpr std::uint64_t kBytesPerGroup = 128;
    const std::uint64_t spare = host_.SpareBytes();
    SuspectLimits limits;
    if (spare < 2 * MemoryOf(Step::kSuspects)) limits.skeleton.joints /= 2;
    limits.tree.groups =
        static_cast<std::uint32_t>(std::clamp<std::uint64_t>(spare / 4 / kBytesPerGroup, 1 << 14, 1 << 19));
    const SuspectsFound found = SuspectSearch(live, limits).Run(grouping_);
    std::vector<Suspect> suspects;
    suspects.reserve(found.suspects.size());
    for (const SuspectFacts& facts : found.suspects) suspects.push_back(SuspectOf(facts, marks_.total.bytes));
    return [this, suspects, retainers = RetainersOf(found.tree, live.labels)] {
      found_.census.suspects = suspects;
      found_.census.retainers = retainers;
      if (grouping_ == Grouping::kByLandmarks && FormatOf(request_) != Format::kText) {
        found_.notes.emplace_back(
            "in the tree of retainers, an object with several referrers stands under the nearest large "
            "object "
            "that retains it, so a small node may retain more than it shows");
      }
    };
  }

  Loaders FindLoaders(LiveHeap<Heap>& live) const {
    const LoaderTable<Heap> table(live);
    return table.Finish(RetainedBytesBy(table, live.heap, marks_, host_), request_.top,
                        [&](const std::vector<Node>& loaders) {
                          std::vector<RootPath> paths;
                          for (const Route& route : RoutesTo(live, loaders)) paths.push_back(PathOf(route));
                          return paths;
                        });
  }

  Paths FindDirectBuffers(LiveHeap<Heap>& live) const {
    Routes routes;
    if constexpr (kKnowsDirectBuffers) {
      routes = RoutesByWeight(
          live, kDirectBuffer, [&](Node node) { return live.heap.DirectBufferBytes(node); },
          request_.top == 0 ? 0 : kBufferOwnersShown);
    }
    return PathsOf(routes, std::string(kDirectBuffer));
  }

  std::vector<SubjectFinding> Examine(LiveHeap<Heap>& live, Step step) const {
    std::vector<SubjectFinding> findings;
    if (subjects_.empty()) return findings;
    if (step == Step::kSubjectSizes) {
      for (const auto& bytes : RetainedBytesOf(live, subjects_)) findings.push_back({bytes, std::nullopt});
      return findings;
    }
    for (const Node node : subjects_) {
      const bool strong = live.IsLive(node) && !marks_.only_soft.Contains(node);
      findings.push_back(
          {std::nullopt, strong ? std::optional(PathOf(RoutesTo(live, {node}).at(0))) : std::nullopt});
    }
    return findings;
  }

  void Publish() {
    Findings findings = table_.CurrentFindings(found_);
    for (const Step step : to_do_) findings.missing.emplace_back(SpecOf(step).result);
    host_.Publish(findings);
  }

  const Heap& heap_;
  const Query& query_;
  const Request& request_;
  Host& host_;
  std::vector<Node> subjects_;
  const Marks marks_;
  Grouping grouping_ = Grouping::kByLandmarks;
  Status refusal_;
  std::mutex mutex_;  // For the rest.
  ClassTable table_;
  std::vector<Step> to_do_;
  Findings found_;  // All but the table.
};

}  // namespace heapcensus
