#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/classes/reachable.h"
#include "analysis/classes/referrers.h"
#include "analysis/classes/retained.h"
#include "analysis/leaks/suspect_search.h"
#include "analysis/passes.h"
#include "analysis/paths/instance_routes.h"

namespace heapcensus {

template <HeapGraph Heap>
class HeapPasses final : public Passes {
 public:
  HeapPasses(const Heap& heap, unsigned reader, const Marks& marks, const std::vector<ClassInfo>& classes,
             Supervisor& supervisor)
      : heap_(heap.ForThread(reader)), live_(heap_, marks, classes, supervisor) {}

  LiveObjects& live() override { return live_; }

  Skeleton PathsTo(const std::vector<Node>& targets, const SearchRules& rules) override {
    return searches_.PathsTo(targets, rules);
  }
  void ForEachInstance(const std::function<bool(ClassId)>& wanted,
                       const std::function<void(Node)>& visit) override {
    searches_.ForEachInstance(wanted, visit);
  }
  Retained RetainedTogether(NodeSet members) override {
    return searches_.RetainedTogether(std::move(members));
  }

  std::vector<std::uint64_t> RetainedBy(Groups& groups) override {
    return RetainedBytesBy(groups, heap_, live_.marks, live_.supervisor);
  }
  ReferrersFound Referrers(const std::vector<bool>& subject, std::uint32_t depth, bool weighs) override {
    return ReferrerSearch<Heap>(heap_, live_.marks, live_.supervisor, weighs).Run(subject, depth);
  }
  std::vector<ClassReference> References() override { return CountReferences(live_); }
  std::uint64_t Reachable(ClassId id) override {
    return ReachableBytes(heap_, live_.marks, id, live_.supervisor);
  }
  Routes RoutesToInstances(const std::vector<bool>& subject, std::uint32_t top) override {
    return heapcensus::RoutesToInstances(live_, subject, top);
  }
  SuspectsFound Suspects(Grouping grouping, const SuspectLimits& limits) override {
    return SuspectSearch(live_, limits).Run(grouping);
  }
  void ForEachRetained(const OnRetained& visit) override {
    if (!dominators_) dominators_.emplace(live_);
    dominators_->ForEachRetained(visit);
  }

 private:
  decltype(std::declval<const Heap&>().ForThread(0)) heap_;  // A reference, or a reader of its own.
  LiveHeap<Heap> live_;
  HeapSearches<Heap> searches_{live_};
  std::optional<Dominators<Heap>> dominators_;
};

/// This instantiates every pass, which takes the compiler a while. So each kind of heap does it in one file.
template <HeapGraph Heap>
class SourceOf final : public HeapSource {
 public:
  SourceOf(const Heap& heap, bool has_values) : heap_(heap), has_values_(has_values) {}

  Marks Mark(Supervisor& supervisor) const override { return heapcensus::Mark(heap_, supervisor); }
  std::vector<ClassInfo> Classes() const override {
    std::vector<ClassInfo> classes;
    classes.reserve(heap_.ClassCount());
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) classes.push_back(heap_.Describe(id));
    return classes;
  }
  std::unique_ptr<Passes> PassesFor(unsigned reader, const Marks& marks,
                                    const std::vector<ClassInfo>& classes,
                                    Supervisor& supervisor) const override {
    return std::make_unique<HeapPasses<Heap>>(heap_, reader, marks, classes, supervisor);
  }
  bool HasValues() const override { return has_values_; }

 private:
  const Heap& heap_;
  bool has_values_;
};

}  // namespace heapcensus
