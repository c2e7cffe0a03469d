// The search for suspects in little memory, against brute force: on several threads, with so short a queue
// that most of the heap is flooded, and with nodes that are spread out as a JVM's addresses are.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/leaks/suspect_search.h"
#include "analysis/live_heap_of.h"
#include "test/unit/oracle.h"

namespace heapcensus::test {
namespace {

class SpreadHeap {
 public:
  using Object = StoredGraph::Object;

  SpreadHeap(const StoredGraph& graph, Node base) : graph_(graph), base_(base) {
    for (const Root& root : graph.Roots()) roots_.push_back({Out(root.node), root.kind});
    for (const SideEdges::Entry& local : graph.Stacks())
      stacks_.Add(Out(local.from), Out(local.to), local.edge);
    stacks_.Sort();
  }

  Node Out(Node node) const { return node == kNoNode ? kNoNode : base_ + node * 4 + node % 2; }
  Node In(Node node) const { return (node - base_) / 4; }

  Node NodeLimit() const { return Out(graph_.NodeLimit()); }
  static unsigned SpareNodeBits() { return 1; }
  std::span<const Root> Roots() const { return roots_; }
  const SideEdges& Stacks() const { return stacks_; }
  void Prefetch(Node /*node*/) const {}
  Object Read(Node node) const { return graph_.Read(In(node)); }
  bool IsClassObject(const Object& object) const { return graph_.IsClassObject(object); }
  ClassId ClassCount() const { return graph_.ClassCount(); }
  Node ClassObject(ClassId id) const { return Out(graph_.ClassObject(id)); }
  std::string FieldName(Node node, Edge edge) const { return graph_.FieldName(In(node), edge); }
  std::string ThreadName(Node node) const { return graph_.ThreadName(In(node)); }
  ClassLayout LayoutOf(ClassId id) const { return graph_.LayoutOf(id); }
  Node ReferenceIn(Node node, std::uint32_t key) const { return Out(graph_.ReferenceIn(In(node), key)); }
  static std::optional<std::uint64_t> BitsIn(Node /*node*/, const FieldSpec& /*field*/) {
    return std::nullopt;
  }
  std::optional<ArrayView> ArrayOf(Node node) const { return graph_.ArrayOf(In(node)); }
  Node ElementOf(Node array, std::uint32_t index) const { return Out(graph_.ElementOf(In(array), index)); }
  static std::vector<StackFrame> FramesOf(Node /*thread*/) { return {}; }
  const SpreadHeap& ForThread(unsigned /*thread*/) const { return *this; }

  ClassInfo Describe(ClassId id) const {
    ClassInfo info = graph_.Describe(id);
    info.loader_object = Out(info.loader_object);
    return info;
  }

  std::uint32_t ForEachEdge(const Object& object, std::uint32_t from,
                            const std::function<void(Node, Edge)>& on_edge) const {
    return graph_.ForEachEdge(object, from, [&](Node to, Edge edge) { on_edge(Out(to), edge); });
  }

 private:
  const StoredGraph& graph_;
  Node base_;
  std::vector<Root> roots_;
  SideEdges stacks_;
};

struct SpreadAndMarked {
  explicit SpreadAndMarked(const StoredGraph& graph, Node base = 0)
      : heap(graph, base), live(heap, {}, host) {}

  Recorder host;
  SpreadHeap heap;
  LiveHeapOf<SpreadHeap> live;
  const Marks& marks = live.marks;
};

constexpr SkeletonLimits kCramped{4, 256};

void CheckSkeleton(const Skeleton& skeleton, const SpreadHeap& heap, const Oracle& oracle) {
  for (Skeleton::Index at = 0; at < skeleton.size(); ++at) {
    const Skeleton::TreeNode& tree_node = skeleton[at];
    if (tree_node.parent == Skeleton::kNone) continue;
    const Node from = heap.In(skeleton[tree_node.parent].node);
    const Node to = heap.In(tree_node.node);
    // Within a list of one class, links are left out without a mark.
    if (tree_node.role != Skeleton::Role::kChild ||
        oracle.model().class_of[from] == oracle.model().class_of[to]) {
      EXPECT_TRUE(oracle.ReachedFrom(from).contains(to)) << from << " to " << to;
    } else {
      EXPECT_TRUE(std::ranges::any_of(oracle.links(), [&](const Arrow& real) {
        return real.from == from && real.to == to && real.edge.kind == tree_node.kind;
      }));
    }
  }
}

TEST(Oracle, ASkeletonFindsEveryTargetByRealPaths) {
  ForRandomGraphs(400, [](const StoredGraph& graph, const Oracle& oracle) {
    SpreadAndMarked marked(graph);
    std::vector<Node> targets;
    for (const Node node : oracle.live()) {
      if (node % 3 == 0) targets.push_back(marked.heap.Out(node));
    }
    const Skeleton skeleton = SkeletonSearch(marked.live, kCramped).To(targets);
    for (const Node node : targets) EXPECT_NE(skeleton.Find(node), Skeleton::kNone) << node;
    CheckSkeleton(skeleton, marked.heap, oracle);
  });
}

TEST(Oracle, LandmarksRetainExactlyWhatGoesWithThem) {
  int checked = 0;
  ForRandomGraphs(600, [&](const StoredGraph& graph, const Oracle& oracle) {
    SpreadAndMarked marked(graph, checked % 50 == 0 ? Node{1} << 33 : 0);
    const Skeleton skeleton =
        SkeletonSearch(marked.live, checked % 2 == 0 ? kCramped : SkeletonLimits{}).ToSamples();
    const Landmarks landmarks(marked.live, skeleton);
    RetainerTree tree({});
    LandmarkGrouper(marked.live, skeleton, landmarks, tree).Fill();
    tree.Finish();
    ASSERT_EQ(tree[RetainerTree::kTop].retained.bytes, oracle.Bytes(oracle.live()));
    const std::function<void(RetainerTree::Id)> check = [&](RetainerTree::Id id) {
      if (tree[id].is_large) {
        EXPECT_EQ(tree[id].retained.bytes, oracle.Bytes(oracle.RetainedBy({marked.heap.In(tree[id].first)})));
        ++checked;
      }
      for (const RetainerTree::Id child : tree.Children(id)) check(child);
    };
    check(RetainerTree::kTop);
  });
  EXPECT_GT(checked * int{kThinning}, 1000);
}

TEST(Oracle, SuspectsByLandmarksMissNoLargeObject) {
  ForRandomGraphs(400, [](const StoredGraph& graph, const Oracle& oracle) {
    if (oracle.live().size() > 60) return;
    const std::uint64_t total = oracle.Bytes(oracle.live());
    std::set<std::pair<std::string, std::uint64_t>> alone;
    for (const Node node : oracle.live())
      alone.emplace(NameOf(oracle.model().class_of[node]), oracle.Bytes(oracle.RetainedBy({node})));
    SpreadAndMarked marked(graph);
    const std::vector<SuspectFacts> suspects =
        SuspectSearch(marked.live, {}).Run(Grouping::kByLandmarks).suspects;
    // So small a pile of the JDK's objects is no suspect, and it may be all that is large about its holders.
    std::set<std::string> large;
    for (const auto& [name, bytes] : alone) {
      if (bytes * 10 > total) large.insert(name);
    }
    EXPECT_TRUE(!suspects.empty() || large.empty() || large.contains("java.lang.Class"));
    for (const SuspectFacts& suspect : suspects) {
      EXPECT_GT(suspect.retained.bytes * 10, total);
      EXPECT_EQ(marked.live.labels.types[marked.live.TypeLabel(suspect.samples.at(0))], suspect.type);
      if (suspect.count == 1) {
        EXPECT_TRUE(alone.contains(
            {suspect.type.is_class_object ? "java.lang.Class" : suspect.type.name, suspect.retained.bytes}));
      }
    }
  });
}

TEST(Together, ThreadsThatShareTheWorkFindWhatOneFinds) {
  HeapBuilder heap;
  const Node index = heap.Root(heap.Object("Index", 16));
  const Node array = heap.Object("Object[]", 400'000);
  Node before = heap.Object("Entry", 24);
  for (int i = 0; i < 30'000; ++i) {
    before = heap.Object("Entry", 24, {before, heap.Object("Value", 40, {heap.Object("byte[]", 64)})});
    heap.graph().AddEdge(array, before, {EdgeKind::kElement});
  }
  heap.graph().AddEdge(index, heap.Object("java.util.LinkedHashMap", 48, {array, before}),
                       {EdgeKind::kField});
  SpreadAndMarked marked(heap.Build());
  const SuspectFacts suspect = SuspectSearch(marked.live, {}).Run(Grouping::kByLandmarks).suspects.at(0);
  EXPECT_EQ(suspect.type.name, "java.util.LinkedHashMap");
  EXPECT_EQ(suspect.retained.bytes, 48 + 400'000 + 24 + 30'000 * (24 + 40 + 64));
  EXPECT_EQ(Analyse(heap.graph(), "class=Value").census.referrers.value().levels.at(0).rows.at(0).count,
            30'000U);
}

TEST(Oracle, SeveralObjectsRetainWhatGoesWithThemAll) {
  ForRandomGraphs(400, [](const StoredGraph& graph, const Oracle& oracle) {
    SpreadAndMarked marked(graph);
    NodeSet members = marked.live.NewSet();
    for (const Node node : oracle.Instances(1)) members.Insert(marked.heap.Out(node));
    std::uint64_t bytes = 0;
    for (const Tally& tally : RetainedTogether(marked.live, std::move(members)).by_class)
      bytes += tally.bytes;
    EXPECT_EQ(bytes, oracle.Retained(1));
  });
}

}  // namespace

}  // namespace heapcensus::test
