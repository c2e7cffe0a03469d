#include <fcntl.h>
#include <gmock/gmock.h>

#include "analysis/live_heap_of.h"
#include "base/failure.h"
#include "base/text.h"
#include "hprof/reader/dump_heap.h"
#include "hprof/writer/write_dump.h"
#include "report/formats.h"
#include "test/support/process.h"
#include "test/unit/dump_builder.h"

namespace heapcensus::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

DumpBuilder TenantsWithASecret() {
  DumpBuilder heap;
  heap.Class("Tenant", "name pending I:port");
  std::vector<std::pair<DumpBuilder::Id, DumpBuilder::Id>> tenants;
  for (int i = 0; i < 5; ++i) {
    std::vector<DumpBuilder::Id> pending(i == 3 ? 500 : 1);
    for (DumpBuilder::Id& each : pending) each = heap.Bytes(std::string(1000, 'x'));
    tenants.emplace_back(heap.String("key" + std::to_string(i)),
                         heap.New("Tenant", {{"name", heap.String("acme" + std::to_string(i))},
                                             {"pending", heap.List(pending)},
                                             {"port", 8080}}));
  }
  heap.Static("App", "TENANTS", heap.Map(tenants));
  heap.Static("App", "SETTINGS",
              heap.Map({{heap.String("db.password"), heap.String("hunter2")},
                        {heap.String("db"), heap.String("mongodb://root:hunter3@db/x")}}));
  return heap;
}

TEST(BuiltDump, TheVerdictNamesTheFieldOfTheOneLargeInstance) {
  EXPECT_THAT(TenantsWithASecret().Text("suspects"),
              AllOf(HasSubstr("Tenant.pending holds 9"), HasSubstr("in one ArrayList with 500 entries"),
                    HasSubstr("one of the 5 instances of Tenant"), Not(HasSubstr("acme3"))));
}

TEST(BuiltDump, ValuesTellWhichObjectItIsAndNoCredential) {
  const DumpBuilder heap = TenantsWithASecret();
  EXPECT_THAT(heap.Text("suspects,values"),
              AllOf(HasSubstr("name = \"acme3\""), HasSubstr("key = \"key3\"")));
  EXPECT_THAT(heap.Text("objects,class=String,values"),
              AllOf(HasSubstr("mongodb://(masked)@db/x"), Not(HasSubstr("hunter"))));
  EXPECT_THAT(heap.Text("objects,class=String,values,secrets"),
              AllOf(HasSubstr("hunter2"), HasSubstr("hunter3")));
}

TEST(BuiltDump, WhatNoRootReachesIsStatedAndSearched) {
  DumpBuilder heap = TenantsWithASecret();
  EXPECT_EQ(heap.Ask("suspects").census.unrooted.value().count, 0U);
  std::vector<DumpBuilder::Id> pages(30);
  for (DumpBuilder::Id& each : pages) each = heap.Bytes(std::string(100'000, 'x'));
  const DumpBuilder::Id list = heap.List(pages);
  const Census census = heap.Ask("suspects").census;
  EXPECT_EQ(census.unrooted.value().count, 32U);
  ASSERT_EQ(census.suspects.value().size(), 2U);
  EXPECT_TRUE(census.suspects->at(0).is_unrooted);
  EXPECT_EQ(census.suspects->at(0).path.steps.at(0).id, IdText(list));
  EXPECT_THAT(census.suspects->at(0).summary,
              AllOf(HasSubstr("ArrayList with 30 entries"), HasSubstr("may be garbage")));
  EXPECT_FALSE(census.suspects->at(1).is_unrooted);
  EXPECT_THAT(census.suspects->at(1).owner, HasSubstr("Tenant.pending"));
}

TEST(BuiltDump, ZerosThatAToolLeftAreNoCopies) {
  for (const char letter : {'\0', 'x'}) {
    DumpBuilder heap;
    for (int i = 0; i < 30; ++i)
      heap.Static("App", "TEXT" + std::to_string(i), heap.String(std::string(500, letter)));
    const Report report = heap.Ask("waste");
    EXPECT_EQ(report.census.waste.value().empty(), letter == '\0');
    EXPECT_EQ(report.warnings.size(), letter == '\0' ? 1U : 0U);
  }
}

TEST(BuiltDump, ObjectsMayLieFarApartButNotPastTheBudget) {
  DumpBuilder heap;
  heap.Class("Far");
  for (int i = 0; i < 70'000; ++i) heap.New("Far"), heap.Skip(1 << 15);
  EXPECT_EQ(heap.Ask("count,class=Far,shallow").census.classes.at(0).count, 70'000U);
  EXPECT_EQ(Guarded([&] { heap.Ask("maxmemory=8m"); }).code(), StatusCode::kOverBudget);
}

TEST(BuiltDump, WasteIsExact) {
  DumpBuilder heap;
  heap.Class("Customer", "country tags");
  std::vector<DumpBuilder::Id> customers(100);
  for (DumpBuilder::Id& each : customers)
    each = heap.New("Customer", {{"country", heap.String("Portugal")}, {"tags", heap.List({}, 10)}});
  heap.Static("App", "CUSTOMERS", heap.List(customers));
  const std::vector<WasteRow> rows = heap.Ask("waste").census.waste.value();
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(std::tuple(rows[0].kind, rows[0].field, rows[0].bytes),
            std::tuple("empty_collections", "Customer.tags", 100U * (24 + 56)));
  EXPECT_EQ(std::tuple(rows[1].kind, rows[1].field, rows[1].bytes),
            std::tuple("duplicate_strings", "Customer.country", 99U * (24 + 24)));
}

TEST(BuiltDump, ACollectionsFieldsMayHaveAnyType) {
  for (const char* field : {"segments", "table", "counterCells", "map", "array", "size"}) {
    DumpBuilder heap;
    heap.Class("Odd", field, "java.util.AbstractCollection");
    heap.Static("App", "ODD", heap.New("Odd", {{field, heap.Bytes(std::string(4000, '\x7f'))}}));
    EXPECT_THAT(heap.Text("objects,class=Odd"), testing::ContainsRegex("Odd 0x[0-9a-f]+ retains 3.9 KiB"))
        << field;
  }
}

std::string Rewritten(const std::string& file, hprof::Contents contents) {
  Supervisor unsupervised;
  hprof::IndexStore index;
  const hprof::DumpHeap heap({file}, index, false, unsupervised,
                             [](std::string_view /*activity*/, double /*part*/) {});
  LiveHeapOf live(heap, kAllCapabilities, unsupervised);
  const TempDir folder;
  const Descriptor out(open((folder / "dump").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  hprof::DumpSink sink(out.get(), "dump", 0, kNoTimeLimit, [] {});
  hprof::WriteDump(live, contents, sink);
  return ReadFile(folder / "dump");
}

TEST(DumpWriter, KeepsEveryObjectAndOnlyTheContentsAskedFor) {
  const std::string file = TenantsWithASecret().File();
  const Suspect expected = AskDump(file, "suspects").census.suspects.value().at(0);
  for (const hprof::Contents contents :
       {hprof::Contents::kNone, hprof::Contents::kMasked, hprof::Contents::kAll}) {
    const std::string written = Rewritten(file, contents);
    const Suspect found = AskDump(written, "suspects").census.suspects.value().at(0);
    EXPECT_EQ(std::tuple(found.owner, found.retained_bytes, found.entries),
              std::tuple(expected.owner, expected.retained_bytes, expected.entries));
    EXPECT_EQ(Occurrences(written, "acme3"), contents == hprof::Contents::kNone ? 0U : 1U);
    EXPECT_EQ(Occurrences(written, "hunter"), contents == hprof::Contents::kAll ? 2U : 0U);
  }
}

}  // namespace

namespace {

TEST(BuiltDump, AProgramsOwnCollectionIsSeenThrough) {
  DumpBuilder heap;
  heap.Class("Buffer", "array I:size");
  heap.Class("Output", "chunks");
  std::vector<DumpBuilder::Id> chunks(200);
  for (DumpBuilder::Id& each : chunks) each = heap.Bytes(std::string(1000, 'x'));
  heap.Static(
      "App", "OUT",
      heap.New("Output", {{"chunks", heap.New("Buffer", {{"array", heap.Array(chunks)}, {"size", 200}})}}));
  EXPECT_THAT(heap.Text("suspects"),
              AllOf(HasSubstr("Output.chunks holds"), HasSubstr("one Buffer with 200 entries")));
}

TEST(BuiltDump, TheUsersFieldGoesBeforeALibrarysAndAVarHasItsName) {
  DumpBuilder heap;
  heap.Class("lib.Index", "segments");
  heap.Class("shop.Search", "index");
  heap.Class("clojure.lang.Var", "root sym ns");
  heap.Class("clojure.lang.Symbol", "name");
  heap.Class("clojure.lang.Namespace", "name");
  heap.Class("clojure.lang.Atom", "state");
  const auto symbol = [&](const char* name) {
    return heap.New("clojure.lang.Symbol", {{"name", heap.String(name)}});
  };
  const auto load = [&](std::size_t count) {
    std::vector<DumpBuilder::Id> parts(count);
    for (DumpBuilder::Id& each : parts) each = heap.Bytes(std::string(1000, 'x'));
    return heap.List(parts);
  };
  heap.Static("App", "SEARCH",
              heap.New("shop.Search", {{"index", heap.New("lib.Index", {{"segments", load(300)}})}}));
  heap.Static("App", "const__0",
              heap.New("clojure.lang.Var",
                       {{"root", heap.New("clojure.lang.Atom", {{"state", load(200)}})},
                        {"sym", symbol("cache")},
                        {"ns", heap.New("clojure.lang.Namespace", {{"name", symbol("shop.core")}})}}));
  const std::vector<Suspect> suspects = heap.Ask("suspects,own=shop").census.suspects.value();
  ASSERT_EQ(suspects.size(), 2U);
  EXPECT_EQ(suspects[0].owner, "Search.index");
  EXPECT_EQ(suspects[1].owner, "#'shop.core/cache");
  EXPECT_THAT(heap.Text("suspects,own=shop"),
              testing::ContainsRegex(".index -> lib.Index 0x[0-9a-f]+ \\(yours\\)"));
  EXPECT_EQ(heap.Ask("suspects,own=lib").census.suspects->at(0).owner, "Index.segments");
}

TEST(BuiltDump, ScalasTreeAndClojuresAtomGiveTheirEntries) {
  DumpBuilder heap;
  const std::string tree = "scala.collection.immutable.RedBlackTree$Tree";
  const std::string own = "scala$collection$immutable$RedBlackTree$Tree$$";
  heap.Class(tree, fmt::format("{0}_key {0}_value {0}_left I:{0}_count", own));
  heap.Class("scala.collection.immutable.TreeMap", "scala$collection$immutable$TreeMap$$tree");
  heap.Class("java.util.concurrent.atomic.AtomicReference", "value");
  heap.Class("clojure.lang.Atom", "state");
  DumpBuilder::Id top = 0;
  for (std::uint64_t count = 1; count <= 40; ++count)
    top = heap.New(tree, {{own + "_key", heap.String("k")},
                          {own + "_value", heap.Bytes(std::string(1000, 'x'))},
                          {own + "_left", top},
                          {own + "_count", count}});
  const DumpBuilder::Id map =
      heap.New("scala.collection.immutable.TreeMap", {{"scala$collection$immutable$TreeMap$$tree", top}});
  heap.Static(
      "App", "STATE",
      heap.New("clojure.lang.Atom",
               {{"state", heap.New("java.util.concurrent.atomic.AtomicReference", {{"value", map}})}}));
  EXPECT_THAT(heap.Text("suspects"), AllOf(HasSubstr("static App.STATE holds"),
                                           HasSubstr("with 40 entries. The values are instances of byte[]")));
}

TEST(BuiltDump, ObjectsListsABlockUnderItsKeyAndNotItsArray) {
  DumpBuilder heap;
  heap.Class("BlockId", "I:rdd");
  heap.Class("Block", "data");
  std::vector<std::pair<DumpBuilder::Id, DumpBuilder::Id>> blocks;
  for (std::uint64_t rdd = 1; rdd <= 3; ++rdd)
    blocks.emplace_back(heap.New("BlockId", {{"rdd", rdd}}),
                        heap.New("Block", {{"data", heap.Bytes(std::string(rdd * 10'000, 'x'))}}));
  heap.Static("App", "BLOCKS", heap.Map(blocks));
  const std::vector<ObjectRow> rows = heap.Ask("objects,values,top=3").census.objects.value();
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(std::tuple(rows[1].name, rows[1].values.at(0).name, rows[1].values.at(0).value),
            std::tuple("Block", "key.rdd", "3"));
  EXPECT_EQ(rows[2].name, "Block");
}

TEST(BuiltDump, ValuesSayWhichPartOfTheKeysDiffers) {
  DumpBuilder heap;
  heap.Class("Id", "name tags");
  heap.Class("Tag", "key value");
  const auto tag = [&](const char* key, const std::string& value) {
    return heap.New("Tag", {{"key", heap.String(key)}, {"value", heap.String(value)}});
  };
  std::vector<std::pair<DumpBuilder::Id, DumpBuilder::Id>> meters(300);
  for (std::size_t i = 0; i < meters.size(); ++i)
    meters[i] = {
        heap.New("Id",
                 {{"name", heap.String("requests")},
                  {"tags", heap.Array({tag("method", "GET"), tag("uri", "/orders/" + std::to_string(i))})}}),
        heap.Bytes("0")};
  heap.Static("App", "METERS", heap.Map(meters));
  EXPECT_THAT(heap.Text("suspects,values"),
              AllOf(HasSubstr("have name = \"requests\" and tags[method] = \"GET\""),
                    HasSubstr("differ in tags[uri] (such as \"/orders/")));
}

void FindBars(const Retainer& node, const std::string& field, std::vector<std::uint64_t>& found) {
  if (node.field == field) found.push_back(node.bytes);
  for (const Retainer& child : node.children) FindBars(child, field, found);
}

TEST(BuiltDump, OneThingHasOneSizeInEveryCommandAndFormat) {
  DumpBuilder heap;
  heap.Class("java.util.LinkedHashMap", "head", "java.util.HashMap");
  heap.Class("java.util.LinkedHashMap$Entry", "after", "java.util.HashMap$Node");
  std::vector<DumpBuilder::Id> nodes{0};
  for (int i = 0; i < 2000; ++i)
    nodes.push_back(heap.New("java.util.LinkedHashMap$Entry", {{"value", heap.Bytes(std::string(900, 'x'))},
                                                               {"after", i < 50 ? nodes.back() : 0}}));
  heap.Static("App", "CACHE",
              heap.New("java.util.LinkedHashMap",
                       {{"table", heap.Array(nodes)}, {"head", nodes[50]}, {"size", 2000}}));
  const Census census = heap.Ask("suspects,format=json").census;
  std::vector<std::uint64_t> sizes{
      census.suspects->at(0).retained_bytes, census.fields->rows.at(0).retained_bytes,
      heap.Ask("objects").census.objects->at(0).retained_bytes,
      heap.Ask("stats,class=LinkedHashMap").census.classes.at(0).retained_bytes.value(),
      heap.Ask("paths,class=LinkedHashMap").census.paths->bytes};
  for (const char* request : {"tree", "suspects", "format=html", "format=pprof"})
    FindBars(heap.Ask(request).census.retainers.value(), "static App.CACHE", sizes);
  EXPECT_THAT(sizes, AllOf(testing::SizeIs(9), testing::Each(sizes[0])));
}

}  // namespace

}  // namespace heapcensus::test
