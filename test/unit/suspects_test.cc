// Shapes that real leaks take, and hostile ones.

#include <gmock/gmock.h>

#include "test/unit/heap_builder.h"

namespace heapcensus::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Suspects, AListOfAMillionLinksIsOneStep) {
  HeapBuilder heap;
  const Node shared = heap.Root(heap.Object("Config", 16));
  Node link = heap.Object("Last", 16);
  for (int i = 0; i < 1'000'000; ++i) link = heap.Object("Link", 1 << 14, {link, shared});
  heap.Root(heap.Object("Queue", 24, {link}));
  const StoredGraph& graph = heap.Build();

  const Suspect suspect = Analyse(graph, "suspects,depth=0").census.suspects.value().at(0);
  EXPECT_EQ(suspect.name, "Queue");
  EXPECT_EQ(suspect.retained_bytes, (1'000'000ULL << 14) + 40);
  const RootPath path = Analyse(graph, "paths,class=Last").census.paths.value().paths.at(0).path;
  ASSERT_EQ(path.steps.size(), 3U);
  EXPECT_THAT(path.steps[1].repeats, ElementsAre("f0"));
}

TEST(Suspects, AListOfAlternatingClassesIsNamedAtItsStart) {
  HeapBuilder heap;
  Node link = heap.Object("Last", 16);
  for (int i = 0; i < 5000; ++i) link = heap.Object("Entry", 100, {heap.Object("Box", 100, {link})});
  heap.Root(heap.Object("Log", 24, {link}));
  const Census census = Analyse(heap.Build(), "suspects").census;
  ASSERT_EQ(census.suspects.value().size(), 1U);
  EXPECT_EQ(census.suspects->at(0).path.steps.size(), 2U);
  EXPECT_EQ(census.suspects->at(0).contents.at(0).count, 5000U);
}

TEST(Suspects, OneHugeObjectAmongManyLikeItIsFound) {
  HeapBuilder heap;
  std::vector<Node> sessions;
  sessions.reserve(1001);
  for (int i = 0; i < 1000; ++i) sessions.push_back(heap.Object("Session", 16, {heap.Object("byte[]", 16)}));
  sessions.push_back(heap.Object("Session", 16, {heap.Object("byte[]", 1'000'000)}));
  const Node array = heap.Root(heap.Object("Session[]", 4000));
  for (const Node session : sessions) heap.graph().AddEdge(array, session, {EdgeKind::kElement});
  const Suspect suspect = Analyse(heap.Build(), "suspects").census.suspects.value().at(0);
  EXPECT_EQ(suspect.retained_bytes, 1'000'000U);
  EXPECT_THAT(suspect.summary, HasSubstr("Session.f0 holds 9"));
}

TEST(Suspects, ManyLikeObjectsThatNothingDominatesAreAGroup) {
  HeapBuilder heap;
  const Node by_name = heap.Root(heap.Object("ByName", 16));
  const Node by_id = heap.Root(heap.Object("ById", 16));
  for (int i = 0; i < 100; ++i) {
    const Node user = heap.Object("User", 100, {heap.Object("byte[]", 900)});
    for (const Node index : {by_name, by_id}) heap.graph().AddEdge(index, user, {EdgeKind::kField});
  }
  const Suspect suspect = Analyse(heap.Build(), "suspects").census.suspects.value().at(0);
  EXPECT_EQ(std::tuple(suspect.name, suspect.count, suspect.retained_bytes),
            std::tuple("User", 100U, 100'000U));
  EXPECT_EQ(suspect.path.steps.at(0).name, "ByName");
  EXPECT_EQ(suspect.other_paths.at(0).steps.at(0).name, "ById");
}

TEST(Suspects, ACountOfThreadsFromASampleSaysSo) {
  HeapBuilder heap;
  for (int i = 0; i < 2000; ++i) {
    const Node thread = heap.Object("java.lang.Thread", 16);
    heap.graph().AddRoot({thread, RootKind::kThread});
    heap.graph().AddEdge(thread, heap.Object("Session", 1000), {EdgeKind::kStack});
  }
  const StoredGraph& graph = heap.Build();
  EXPECT_THAT(Analyse(graph, "suspects").census.suspects.value().at(0).summary, HasSubstr("in at least "));
  EXPECT_EQ(Analyse(graph, "paths,class=Session").census.paths.value().paths.at(0).path.thread_count, 2000U);
}

TEST(Suspects, AnEvenHeapHasNone) {
  HeapBuilder heap;
  for (int i = 0; i < 10; ++i) heap.Root(heap.Object("C" + std::to_string(i), 100));
  EXPECT_TRUE(Analyse(heap.Build(), "suspects").census.suspects.value().empty());
}

TEST(Suspects, AreTheLastToGoWhenMemoryIsShort) {
  struct Tight : Recorder {
    std::uint64_t SpareBytes() override { return 0; }
    void RequireMemory(std::uint64_t /*bytes*/, std::string_view what) override {
      if (what != "finding suspects") throw Failure(StatusCode::kOverBudget, "no room");
    }
  } host;
  HeapBuilder heap;
  heap.Root(heap.Object("A", 16));
  const Task task{*ParseRequest("suspects,format=json")};
  EXPECT_THROW(Analyse(*MarkerOf(heap.Build())(host), task, host), Failure);
  EXPECT_THAT(host.published.back().missing, ElementsAre("retained sizes", "referrers"));
  EXPECT_EQ(host.published.back().census.suspects.value().at(0).retained_count, 1U);
}

TEST(Suspects, ThatDoNotFitAreNotBlamedOnThePause) {
  struct Tight : Recorder {
    void RequireMemory(std::uint64_t /*bytes*/, std::string_view what) override {
      if (what == "finding suspects") throw Failure(StatusCode::kOverBudget, "no room");
    }
  } host;
  HeapBuilder heap;
  heap.Root(heap.Object("A", 16));
  Task task{*ParseRequest("suspects,format=json")};
  task.only_essentials = true;
  EXPECT_EQ(Guarded([&] { Analyse(*MarkerOf(heap.Build())(host), task, host); }).message(), "no room");
}

TEST(Suspects, OfEqualRecordsAlwaysHaveSamples) {
  for (int records = 240; records < 260; ++records) {
    HeapBuilder heap;
    std::vector<Node> holders;
    std::vector<Node> shared;
    holders.reserve(260);
    for (int i = 0; i < records; ++i)
      holders.push_back(heap.Object("A", 72, {shared.emplace_back(heap.Object("B", 24))}));
    heap.Root(heap.Object("First", 48, holders));
    heap.Root(heap.Object("Second", 16, shared));
    EXPECT_EQ(Analyse(heap.Build(), "suspects").census.suspects.value().size(), 2U) << records;
  }
}

TEST(Suspects, AUsersLoaderCalledAppChangesNothingForTheJdks) {
  HeapBuilder heap;
  const Node type = heap.Object("java.lang.Class", 16);
  const Node loader = heap.Root(heap.Object("Loader", 16, {type}));
  heap.Class("Shop", type);
  heap.graph().AddEdge(type, heap.Object("Order", 1000), {EdgeKind::kStaticField});
  heap.Root(heap.graph().AddObject(heap.graph().AddClass({{"Plugin", "app", loader, loader, false}}), 8));
  const Census census = Analyse(heap.Build(), "suspects").census;
  EXPECT_EQ(census.suspects.value().at(0).path.root, "static");
  EXPECT_EQ(census.classes.front().loader, "app");
  EXPECT_EQ(census.classes.back().loader, "app#1");
}

}  // namespace
}  // namespace heapcensus::test
