#include <gmock/gmock.h>

#include "base/failure.h"
#include "test/unit/heap_builder.h"

namespace heapcensus::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::map<std::string, std::uint64_t> Retained(const Census& census) {
  std::map<std::string, std::uint64_t> retained;
  for (const ClassRow& row : census.classes) retained[row.name] = row.retained_bytes.value();
  return retained;
}

std::vector<std::string> Names(const Findings& findings) {
  std::vector<std::string> names;
  for (const ClassRow& row : findings.census.classes) names.push_back(row.name);
  return names;
}

const StoredGraph& Channel(HeapBuilder& heap) {
  const Node buffer = heap.Object("byte[]", 1000);
  const Node first = heap.Object("io.Reader", 24, {buffer});
  const Node second = heap.Object("io.Reader", 24, {buffer});
  heap.Root(heap.Object("io.Channel", 16, {first, second}));
  heap.Object("Garbage", 8, {buffer});
  return heap.Build();
}

TEST(Analysis, AClassRetainsWhatItsInstancesHoldJointly) {
  HeapBuilder heap;
  const Census census = Analyse(Channel(heap), "").census;
  EXPECT_EQ(Retained(census),
            (decltype(Retained(census)){{"byte[]", 1000}, {"io.Reader", 1048}, {"io.Channel", 1064}}));
  EXPECT_EQ(census.totals.count, 4U);
}

TEST(Analysis, ChoosesAndSumsRows) {
  HeapBuilder heap;
  const StoredGraph& graph = Channel(heap);
  EXPECT_THAT(Names(Analyse(graph, "sort=count")), ElementsAre("io.Reader", "byte[]", "io.Channel"));
  const Findings by_retained = Analyse(graph, "sort=retained");
  EXPECT_THAT(Names(by_retained), ElementsAre("io.Channel", "io.Reader", "byte[]"));
  EXPECT_EQ(by_retained.census.referrers.value().class_name, "io.Channel");
  EXPECT_EQ(by_retained.census.referrers.value().roots.at(0).kind, "jni_global");
  EXPECT_THAT(Names(Analyse(graph, "exclude=Reader")), ElementsAre("byte[]", "io.Channel"));

  const Census census = Analyse(graph, "include=io.*,top=1").census;
  EXPECT_EQ(census.classes.at(0).bytes, 48U);
  EXPECT_EQ(census.rest.bytes, 16U);
  EXPECT_EQ(census.filtered.bytes, 1000U);
  EXPECT_EQ(census.totals.bytes, 1064U);
}

TEST(Analysis, AnUnknownClassIsAnErrorUnlessItMayLoadLater) {
  HeapBuilder heap;
  const StoredGraph& graph = Channel(heap);
  const Status status = Guarded([&] { Analyse(graph, "count,class=Raeder"); });
  EXPECT_EQ(status.code(), StatusCode::kUnknownClass);
  EXPECT_THAT(status.message(), HasSubstr("did you mean io.Reader?"));
  EXPECT_THAT(Analyse(graph, "count,class=Raeder", true).warnings, ElementsAre(status.message()));
  EXPECT_EQ(Analyse(graph, "count,class=Garbage").census.classes.at(0).count, 0U);
}

TEST(Analysis, KeepsCountsAndReferrersWhenRetainedSizesDoNotFit) {
  struct Tight : Recorder {
    std::uint64_t SpareBytes() override { return 0; }
    void RequireMemory(std::uint64_t /*bytes*/, std::string_view what) override {
      if (what == "finding retained sizes") throw Failure(StatusCode::kOverBudget, "too much");
    }
  };
  HeapBuilder heap;
  const StoredGraph& graph = Channel(heap);
  for (const char* request : {"sort=size", "sort=retained"}) {
    Tight tight;
    const Task task{*ParseRequest(request)};
    EXPECT_EQ(Guarded([&] { Analyse(*MarkerOf(graph)(tight), task, tight); }).message(), "too much");
    const Findings& last = tight.published.back();
    EXPECT_THAT(last.missing, ElementsAre("retained sizes"));
    EXPECT_FALSE(last.census.classes.at(0).retained_bytes);
    EXPECT_EQ(last.census.referrers.value().levels.at(0).rows.at(0).count, 2U);
  }
}

TEST(Analysis, SurvivesAChainOfTenMillionObjectsAndOver4GiB) {
  constexpr std::uint64_t kLength = 10'000'000;
  HeapBuilder heap;
  const ClassId link = heap.Class("Link");
  Node last = heap.Object("End", 8);
  for (std::uint64_t i = 0; i < kLength; ++i) {
    const Node next = heap.graph().AddObject(link, 1024);
    heap.graph().AddEdge(next, std::exchange(last, next), {EdgeKind::kField});
  }
  heap.Root(last);
  const Census census = Analyse(heap.Build(), "stats,class=Link").census;
  EXPECT_EQ(census.totals.bytes, kLength * 1024 + 8);
  EXPECT_EQ(census.classes.at(0).retained_bytes, kLength * 1024 + 8);
  EXPECT_EQ(census.classes.at(0).reachable_bytes, kLength * 1024 + 8);
}

TEST(Analysis, SurvivesMoreSharedObjectsThanItsWorkListsHold) {
  constexpr std::uint64_t kEntries = 200'000;
  HeapBuilder heap;
  std::vector<Node> entries;
  for (std::uint64_t i = 0; i < kEntries; ++i) {
    entries.push_back(heap.Object("Entry", 32, {heap.Object("Value", 16)}));
    if (i > 0) heap.graph().AddEdge(entries[i], entries[i - 1], {EdgeKind::kField, 1});
  }
  const Node table = heap.Object("Table", 8, entries);
  heap.Root(heap.Object("Map", 8, {table, entries[kEntries / 2 - 1]}));
  const auto retained = Retained(Analyse(heap.Build(), "depth=0").census);
  EXPECT_EQ(retained.at("Entry"), kEntries * 48);
  EXPECT_EQ(retained.at("Table"), kEntries / 2 * 48 + 8);
  EXPECT_EQ(retained.at("Map"), kEntries * 48 + 16);
}

TEST(Analysis, SurvivesMoreClassSetsThanItStores) {
  constexpr std::uint64_t kClasses = 4000;
  HeapBuilder heap;
  Node last = heap.Object("C1", 8);
  for (std::uint64_t i = 2; i <= kClasses; ++i) last = heap.Object("C" + std::to_string(i), 8, {last});
  heap.Root(last);
  const auto retained = Retained(Analyse(heap.Build(), "top=0,depth=0").census);
  for (std::uint64_t i = 1; i <= kClasses; ++i) ASSERT_EQ(retained.at("C" + std::to_string(i)), i * 8);
}

}  // namespace
}  // namespace heapcensus::test
