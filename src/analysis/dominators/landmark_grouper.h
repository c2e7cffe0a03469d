#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/dominators/landmarks.h"
#include "analysis/dominators/retainer_tree.h"

namespace heapcensus {

/// Fills a RetainerTree without the dominator tree. An object with one referrer goes below that, as it
/// should. A shared one goes below the nearest landmark that dominates it, which may be further up than its
/// own dominator. So the landmarks' sums are exact, and a smaller group's may lack objects that are shared
/// within it.
template <HeapGraph Heap>
class LandmarkGrouper {
 public:
  using Id = RetainerTree::Id;

  /// Places the landmarks.
  LandmarkGrouper(LiveHeapOf<Heap>& live, const Skeleton& skeleton, const Landmarks<Heap>& landmarks,
                  RetainerTree& tree)
      : live_(live), skeleton_(skeleton), landmarks_(landmarks), tree_(tree) {
    for (Skeleton::Index at = 0; at < skeleton.size(); ++at) watched_[skeleton[at].node] = {};
    for (const auto& [node, above] : landmarks.all()) {
      RetainerTree::Member member = MemberOf(live, node, live.heap.Read(node), true);
      if (const Skeleton::Index at = skeleton.Find(node);
          above != Landmarks<Heap>::kNone && at != Skeleton::kNone) {
        const Skeleton::TreeNode& tree_node = skeleton[at];
        const Node holder = landmarks.all()[above].node;
        if (tree_node.role == Skeleton::Role::kChild && skeleton[tree_node.parent].node == holder)
          member.link = live.EdgeLabel(holder, tree_node.edge(), node);
      }
      landmark_groups_.push_back(tree.Place(GroupOf(above), member));
      watched_[node] = {landmark_groups_.back(), true};
    }
  }

  /// Counts every object in its group, and gives the groups their samples. Throws RetainerTree::Full.
  void Fill() {
    Read();
    for (const WorkerState& worker : workers_) {
      for (Id id = 0; id < worker.tallies.size(); ++id) tree_.Count(id, worker.tallies[id]);
    }
    workers_.clear();
    for (const auto& [node, samples] : skeleton_.samples) AddSamples(node, samples);
  }

  Id GroupOf(std::size_t landmark) const {
    return landmark == Landmarks<Heap>::kNone ? RetainerTree::kTop : landmark_groups_[landmark];
  }

  /// After Fill.
  NodeSet MembersOf(const std::vector<Id>& groups) {
    members_.emplace(live_.NewSet());
    wanted_groups_ = groups;
    Read();
    workers_.clear();
    return *std::exchange(members_, std::nullopt);
  }

 private:
  using Object = typename Heap::Object;

  static constexpr unsigned kMemoBits = 12;
  static constexpr std::size_t kMostWaiting = 1 << 15;

  struct Item {
    Node node;
    Node from : 56;  // kShared or kLandmark where no single edge leads here.
    EdgeKind kind : 8;
    std::uint32_t field;
    Id group;  // Before Enter, the one above it.
  };
  static constexpr Node kShared = (Node{1} << 56) - 1;
  static constexpr Node kLandmark = kShared - 1;

  struct Watched {
    Id group = RetainerTree::kTop;
    bool is_landmark = false;
  };

  struct Memo {
    std::uint64_t above_and_class = ~std::uint64_t{0};
    std::uint64_t edge = 0;
    Id group = 0;
  };

  /// One thread's part, and its visitor for Traverse.
  struct alignas(64) WorkerState {
    LandmarkGrouper& grouper;
    WorkSharing<Item>& sharing;
    Pacer pacer;
    std::deque<Item> waiting = {};
    std::vector<Memo> memos = std::vector<Memo>(1 << kMemoBits);
    std::vector<Tally> tallies = {};
    std::size_t waiting_count = 0;
    bool given_up = false;

    std::size_t size() const { return waiting_count; }
    void Push(const Item& item) {
      waiting.push_back(item);
      ++waiting_count;
    }
    void PopOldest(Item& item) {
      item = waiting.front();
      waiting.pop_front();
      --waiting_count;
    }

    bool Next(Item& item) {
      if (waiting_count == 0) return false;
      // What a search of many lists leaves behind are their elements, which lead to little.
      if (waiting_count > kMostWaiting) [[unlikely]]
        return PopOldest(item), true;
      item = waiting.back();
      waiting.pop_back();
      --waiting_count;
      return true;
    }

    bool Enter(Item& item, const Object& object) { return grouper.Enter(*this, item, object); }

    void Follow(const Item& from, Node to, Edge edge) {
      const Marks& marks = grouper.live_.marks;
      if (!marks.shared.Contains(to) && marks.InGraph(to, edge))
        Push({to, from.node & kShared, edge.kind, edge.field, from.group});
    }

    bool GoOn() {
      pacer.Step();
      return !given_up;
    }

    bool Share(bool has_unfinished) {
      if (!sharing.is_hungry()) [[likely]]
        return false;
      given_up = sharing.has_failed();
      return GiveWork(sharing, *this, has_unfinished);
    }
  };

  void Read() {
    WorkSharing<Item> sharing;
    for (unsigned i = 0; i < live_.supervisor.Threads(); ++i)
      workers_.push_back({*this, sharing, Pacer(live_.supervisor)});
    for (std::size_t i = 0; i < landmark_groups_.size(); ++i)
      workers_[0].Push({landmarks_.all()[i].node, kLandmark, {}, 0, landmark_groups_[i]});
    std::atomic<std::size_t> next_page = 0;
    live_.supervisor.Parallel(static_cast<unsigned>(workers_.size()), [&](WorkerId given) {
      WorkerState& worker = workers_[given.index];
      const auto& heap = live_.heap.ForThread(given.reader);
      sharing.Work([&](const std::vector<Item>& items) {
        for (const Item& item : items) worker.Push(item);
        while (Traverse<Item>(heap, worker)) {
          const std::size_t page = next_page++;
          if (page >= live_.marks.shared.pages()) break;
          live_.marks.ForEachShared(
              [&](Node node) {
                worker.Push({node, kShared, {}, 0, GroupOf(landmarks_.Above(node))});
              },
              page, page + 1);
        }
      });
    });
    live_.supervisor.NotePeakMemory();
  }

  bool Enter(WorkerState& worker, Item& item, const Object& object) {
    Watched* watched = watched_.Find(item.node);
    if (item.from != kLandmark) [[likely]] {
      if (watched != nullptr && watched->is_landmark) [[unlikely]]
        return false;
      const std::uint64_t key = std::uint64_t{item.group} << 32 | object.class_id;
      const std::uint64_t edge =
          item.from == kShared ? kShared : std::uint64_t{item.field} << 8 | static_cast<unsigned>(item.kind);
      Memo& memo = worker.memos[(key * 31 + edge) * 0x9e3779b97f4a7c15 >> (64 - kMemoBits)];
      if (memo.above_and_class != key || memo.edge != edge || live_.heap.IsClassObject(object)) [[unlikely]]
        memo = {key, edge, Place(item, object)};
      item.group = memo.group;
      if (watched != nullptr) [[unlikely]]
        watched->group = item.group;
    }
    if (item.group >= worker.tallies.size()) [[unlikely]]
      worker.tallies.resize(item.group + 1);
    worker.tallies[item.group].Add(object.bytes);
    if (members_ && std::ranges::count(wanted_groups_, item.group) > 0) [[unlikely]]
      members_->InsertAtomically(item.node);
    return true;
  }

  [[gnu::noinline]] Id Place(const Item& item, const Object& object) {
    const std::lock_guard lock(mutex_);
    RetainerTree::Member member = MemberOf(live_, item.node, object, false);
    if (item.from != kShared) member.link = live_.EdgeLabel(item.from, {item.kind, item.field}, item.node);
    return tree_.Place(item.group, member);
  }

  /// The sample's dominators lie on its path, so each group above its own has a member there.
  void AddSamples(Node sample, std::uint32_t times) {
    Skeleton::Index from = skeleton_.Find(sample);
    for (Id group = watched_[sample].group; group != RetainerTree::kTop; group = tree_.Parent(group)) {
      Skeleton::Index at = from;
      while (at != Skeleton::kNone && watched_[skeleton_[at].node].group != group) at = skeleton_[at].parent;
      if (at == Skeleton::kNone) continue;
      from = at;
      for (std::uint32_t i = 0; i < times; ++i) tree_.AddSample(group, skeleton_[at].node);
    }
  }

  LiveHeapOf<Heap>& live_;
  const Skeleton& skeleton_;
  const Landmarks<Heap>& landmarks_;
  RetainerTree& tree_;
  std::mutex mutex_;  // For the tree and the labels.
  std::vector<Id> landmark_groups_;
  NodeMap<Watched> watched_;
  std::deque<WorkerState> workers_;
  std::vector<Id> wanted_groups_;
  std::optional<NodeSet> members_;
};

}  // namespace heapcensus
