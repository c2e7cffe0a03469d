#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/dominators/landmark_sets.h"
#include "analysis/live_heap.h"
#include "analysis/node_map.h"
#include "analysis/paths/skeleton.h"

namespace heapcensus {

/// The objects that retain a large part of the heap, and for every shared object the nearest of them that
/// dominates it, in a byte each.
///
/// An object lies on every path to what it dominates, so one that retains a tenth of the heap lies on the
/// paths of about a tenth of the samples. Those are the candidates, and all else is exact: the candidates
/// that dominate an object are those on every path to it. The heap is flooded from the roots and from each
/// candidate, never past another, and each flood narrows the sets of the shared objects that it meets.
template <HeapGraph Heap>
class Landmarks {
 public:
  static constexpr std::size_t kNone = ~std::size_t{0};

  struct Landmark {
    Node node;
    std::size_t above;  ///< The nearest that dominates it, which comes before it; or kNone.
  };

  /// `share` is the part of the heap that counts as large. What `is_passed_over` accepts is no candidate.
  Landmarks(const LiveHeapOf<Heap>& live, const Skeleton& skeleton, double share = 0.1,
            std::function<bool(const Skeleton::TreeNode&)> is_passed_over = {})
      : is_passed_over_(std::move(is_passed_over)),
        live_(live),
        ranks_(live.marks.shared),
        least_share_(share * kSamplingMargin) {
    for (unsigned i = 0; i < live.supervisor.Threads(); ++i) workers_.emplace_back(live.heap.NodeLimit());
    for (const auto& [node, samples] : skeleton.samples) all_samples_ += samples;
    for (std::size_t most = LandmarkSets::kMostLandmarks;; most /= 2) {
      try {
        Choose(skeleton, most);
        Settle();
        break;
      } catch (const LandmarkSets::Full&) {
        for (WorkerState& worker : workers_) worker.work = WorkList(live.heap.NodeLimit());
      }
    }
    live.supervisor.NotePeakMemory();
    workers_.clear();
    KeepTheLarge(skeleton);
  }

  const std::vector<Landmark>& all() const { return large_; }

  /// False if there were too many candidates to try.
  bool has_all() const { return has_all_; }
  /// The place in `all` of the nearest that dominates a shared object, or kNone.
  std::size_t Above(Node shared) const { return nearest_[labels_[ranks_[shared]]]; }

 private:
  // With 200 samples expected, sampling never gives less than this part of them.
  static constexpr double kSamplingMargin = 0.7;

  struct alignas(64) WorkerState {
    explicit WorkerState(Node limit) : work(limit) {}
    WorkList work;
  };

  /// Candidates and samples have labels of their own, shared or not.
  struct Watched {
    LandmarkSets::Id label = LandmarkSets::kUnreached;
    std::size_t candidate = kNone;
  };

  struct Candidate {
    Node node;
    std::uint64_t own_samples;  // Those that pass no further candidate.
    LandmarkSets::Id flooded_with = LandmarkSets::kUnreached;
  };

  bool IsLarge(std::uint64_t samples) const {
    return static_cast<double>(samples) >= least_share_ * static_cast<double>(all_samples_) && samples > 0;
  }

  /// Half the paths into a doubly linked list pass each of its ends, though neither dominates anything. Each
  /// would cost a flood of the whole list.
  bool IsEndOfList(const Skeleton& skeleton, const Skeleton::TreeNode& end) const {
    if (end.role != Skeleton::Role::kChild || end.parent == Skeleton::kNone ||
        !live_.marks.shared.Contains(end.node))
      return false;
    const ClassId link = live_.ClassOf(end.node);
    const Node list = skeleton[end.parent].node;
    if (live_.RoleOf(link) != Role::kPart || live_.RoleOf(live_.ClassOf(list)) != Role::kCollection)
      return false;
    int ends = 0;
    live_.ForEachEdge(list, [&](Node to, Edge edge) {
      ends += edge.kind == EdgeKind::kField && live_.ClassOf(to) == link && live_.marks.shared.Contains(to)
                  ? 1
                  : 0;
    });
    return ends == 2;
  }

  void Choose(const Skeleton& skeleton, std::size_t most) {
    std::vector<std::uint64_t> below(skeleton.size());
    for (const auto& [node, samples] : skeleton.samples) below[skeleton.Find(node)] = samples;
    std::vector<std::uint64_t> own = below;
    std::map<Node, std::pair<std::uint64_t, std::uint64_t>>
        by_node;  // A thread may be in the tree several times.
    for (Skeleton::Index at = skeleton.size(); at-- > 0;) {
      const Skeleton::TreeNode& tree_node = skeleton[at];
      if (tree_node.parent != Skeleton::kNone) below[tree_node.parent] += below[at];
      if (tree_node.parent != Skeleton::kNone && !IsLarge(below[at])) own[tree_node.parent] += below[at];

      if ((is_passed_over_ && is_passed_over_(tree_node)) ||
          (IsLarge(below[at]) && IsEndOfList(skeleton, tree_node)))
        continue;
      std::vector<Node> holders{tree_node.node};
      // Paths start at these classes, but their loader may dominate them.
      if (tree_node.role == Skeleton::Role::kClassRoot)
        holders.push_back(live_.classes[live_.Described(tree_node.node)].loader_object);
      for (const Node node : holders) {
        if (!live_.IsLive(node)) continue;
        by_node[node].first += below[at];
        by_node[node].second += node == tree_node.node ? own[at] : 0;
      }
    }
    candidates_.clear();
    for (const auto& [node, samples] : by_node) {
      if (IsLarge(samples.first)) candidates_.push_back({node, samples.second});
    }
    std::ranges::stable_sort(candidates_, std::greater(), &Candidate::own_samples);
    has_all_ = candidates_.size() <= most;
    candidates_.resize(std::min(candidates_.size(), most));
    watched_ = {};
    for (const auto& [node, samples] : skeleton.samples) watched_[node] = {};
    for (std::size_t i = 0; i < candidates_.size(); ++i) watched_[candidates_[i].node].candidate = i;
  }

  void Settle() {
    sets_.emplace();
    labels_ = MappedVector<LandmarkSets::Id>(live_.marks.shared_count, Pages::kDense);
    sets_->Follow({});
    for (const Root& root : live_.heap.Roots()) Reach(workers_[0].work, root.node);
    Spread();
    // The lightest first, so that the bulk of the heap is flooded when little can still change.
    for (std::size_t i = candidates_.size(); i-- > 0;) {
      Candidate& candidate = candidates_[i];
      const LandmarkSets::Id label = watched_[candidate.node].label;
      if (std::exchange(candidate.flooded_with, label) == label) continue;
      const LandmarkSets::Set below = LandmarkSets::Set((*sets_)[label]).set(i);
      sets_->Follow(below);
      if (IsLastFlood(below)) {
        for (LandmarkSets::Id& each : labels_) sets_->Narrow(each);
        for (auto& [node, watched] : watched_.values()) sets_->Narrow(watched.label);
        break;
      }
      workers_[0].work.Push(candidate.node);
      Spread();
      i = candidates_.size();
    }
    for (const auto& [node, watched] : watched_.values()) {
      if (live_.marks.shared.Contains(node)) labels_[ranks_[node]] = watched.label;
    }
  }

  /// With one leak, the last flood is most of the heap, and its result is known beforehand: if no other is
  /// due, it reaches all that has not been reached; and it changes no label that has nothing but members of
  /// `set`.
  bool IsLastFlood(const LandmarkSets::Set& set) {
    for (const Candidate& other : candidates_) {
      if (other.flooded_with == LandmarkSets::kUnreached || other.flooded_with != watched_[other.node].label)
        return false;
    }
    std::array<bool, std::numeric_limits<LandmarkSets::Id>::max() + 1> is_used{};
    for (const LandmarkSets::Id label : labels_) is_used[label] = true;
    for (const auto& [node, watched] : watched_.values()) is_used[watched.label] = true;
    for (std::size_t id = 0; id < sets_->size(); ++id) {
      if (is_used[id] && id != LandmarkSets::kUnreached &&
          ((*sets_)[static_cast<LandmarkSets::Id>(id)] & ~set).any())
        return false;
    }
    return true;
  }

  void Reach(WorkList& work, Node node) {
    if (Watched* watched = watched_.Find(node)) [[unlikely]] {
      if (sets_->Narrow(watched->label) && watched->candidate == kNone) work.Push(node);
    } else if (!live_.marks.shared.Contains(node) || sets_->Narrow(labels_[ranks_[node]])) {
      work.Push(node);
    }
  }

  void Spread() {
    WorkSharing<Node> sharing;
    live_.supervisor.Parallel(static_cast<unsigned>(workers_.size()), [&](WorkerId given) {
      WorkList& work = workers_[given.index].work;
      std::vector<std::uint8_t> class_reached(live_.classes.size());
      const auto enter = [&](Node /*node*/, const typename Heap::Object& object) {
        if (class_reached[object.class_id] != 0) [[likely]]
          return true;
        class_reached[object.class_id] = 1;
        if (live_.ClassObject(object.class_id) != kNoNode) Reach(work, live_.ClassObject(object.class_id));
        return true;
      };
      const auto follow = [&](Node /*from*/, Node to, Edge edge) {
        if (live_.marks.InGraph(to, edge)) Reach(work, to);
      };
      Pacer pacer(live_.supervisor);
      Flood(live_.heap.ForThread(given.reader), work, pacer, enter, follow, &sharing);
    });
  }

  void KeepTheLarge(const Skeleton& skeleton) {
    const LandmarkSets& sets = *sets_;
    const auto dominators = [&](std::size_t i) { return sets[watched_[candidates_[i].node].label]; };
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      std::uint64_t retained = 0;
      for (const auto& [node, samples] : skeleton.samples)
        retained += node == candidates_[i].node || sets[watched_[node].label][i] ? samples : 0;
      if (IsLarge(retained)) kept.push_back(i);
    }
    std::ranges::stable_sort(kept, {}, [&](std::size_t i) { return dominators(i).count(); });
    const auto nearest = [&](const LandmarkSets::Set& set) {
      std::size_t found = kNone;
      for (std::size_t place = 0; place < kept.size(); ++place) found = set[kept[place]] ? place : found;
      return found;
    };
    for (const std::size_t i : kept) large_.push_back({candidates_[i].node, nearest(dominators(i))});
    for (std::size_t id = 0; id < sets.size(); ++id)
      nearest_.push_back(nearest(sets[static_cast<LandmarkSets::Id>(id)]));
  }

  std::function<bool(const Skeleton::TreeNode&)> is_passed_over_;
  bool has_all_ = true;
  const LiveHeapOf<Heap>& live_;
  NodeRanks ranks_;
  double least_share_;
  std::deque<WorkerState> workers_;
  std::uint64_t all_samples_ = 0;
  std::vector<Candidate> candidates_;
  NodeMap<Watched> watched_;
  std::optional<LandmarkSets> sets_;
  MappedVector<LandmarkSets::Id> labels_;  // By the rank of a shared object.
  std::vector<Landmark> large_;
  std::vector<std::size_t> nearest_;  // By label.
};

}  // namespace heapcensus
