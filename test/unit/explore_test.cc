#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <random>
#include <set>

#include "base/text.h"
#include "explore/answer_text.h"
#include "explore/browser.h"
#include "test/unit/dump_builder.h"

namespace heapcensus::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Opened {
  explicit Opened(const DumpBuilder& heap, const std::string& request = "values")
      : file(heap.File()),
        browser(dump, *ParseRequest(request), [](std::string_view /*activity*/, double /*part*/) {}) {}

  /// Without its header; or the failure.
  std::string Csv(const std::string& sql) {
    const Result<std::string> csv =
        GuardedResult([&] { return FormatCsv(browser.Query(sql, 0, 1'000'000), Display::kFile); });
    return csv.ok() ? csv->substr(csv->find('\n') + 1) : csv.status().message();
  }

  std::string file;
  hprof::Dump dump{"built", {file}};
  explore::Browser browser;
};

DumpBuilder Accounts() {
  DumpBuilder heap;
  heap.Class("java.lang.Long", "J:value");
  heap.Class("Account", "name password url note J:balance I:apiToken D:rate _id");
  const DumpBuilder::Id account = heap.New("Account", {{"name", heap.String("=1+1")},
                                                       {"password", heap.String("hunter2")},
                                                       {"url", heap.String("mongodb://root:hunter3@db/x")},
                                                       {"note", heap.String("hunter2")},
                                                       {"balance", ~std::uint64_t{4}},
                                                       {"apiToken", 424242},
                                                       {"rate", std::bit_cast<std::uint64_t>(0.5)},
                                                       {"_id", heap.New("java.lang.Long", {{"value", 7}})}});
  heap.Static("App", "ACCOUNTS", heap.Map({{heap.String("<b>first"), account}}));
  heap.Static("App", "BUFFER",
              heap.Bytes("GET / HTTP/1.1\r\nAuthorization: Bearer hunter4hunter4hunter4\r\n"));
  return heap;
}

TEST(Query, FieldsReadAsValuesAndNoCellIsAFormula) {
  Opened heap(Accounts());
  EXPECT_EQ(heap.Csv("SELECT name, balance, rate, \"Account._id\" FROM Account"), "'=1+1,-5,0.5,7\n");
  EXPECT_EQ(heap.Csv("SELECT key, field(value_id, 'balance'), field(value_id, 'absent.x') FROM "
                     "entries(static('App.ACCOUNTS'))"),
            "<b>first,-5,\n");
  EXPECT_THAT(heap.Csv("SELECT \"nmae\" FROM Account"),
              AllOf(HasSubstr("no such column"), HasSubstr("balance")));
  EXPECT_THAT(heap.Csv("SELECT * FROM Acount"), HasSubstr("did you mean Account"));
  EXPECT_THAT(heap.Csv("SELECT * FROM entries"), HasSubstr("need an object"));
}

TEST(Query, NoWayLeadsToWhatIsHiddenOrMasked) {
  const std::array ways{
      "SELECT * FROM Account",
      "SELECT value FROM String",
      "SELECT value_of(_id) FROM objects",
      "SELECT 'hunter' FROM Account WHERE password LIKE 'h%' OR url LIKE '%:h%' OR note = 'hunter2' OR "
      "apiToken > 1 AND apiToken < 500000",
      "SELECT group_concat(char(value), '') FROM \"byte[]\" b, entries(b._id) GROUP BY b._id",
      "SELECT note FROM Account GROUP BY note",
      "SELECT field(_id, 'password'), field(_id, 'apiToken') FROM Account"};
  for (const std::string request : {"", "values", "values,secrets"}) {
    Opened heap(Accounts(), request);
    const bool reveals = request == "values,secrets";
    for (const char* sql : ways) {
      const std::string answer = heap.Csv(sql);
      EXPECT_THAT(answer, Not(HasSubstr("SQL:")));
      EXPECT_EQ(answer.find("hunter") != std::string::npos || answer.find("424242") != std::string::npos,
                reveals)
          << request << sql << answer;
    }
    std::string pages;
    const std::string ids = heap.Csv("SELECT _id FROM objects");
    for (const std::string_view id : Split(ids, '\n'))
      pages += FormatJson(heap.browser.Inspect(id, {}), Display::kFile);
    EXPECT_EQ(pages.find("hunter") != std::string::npos, reveals);
    EXPECT_EQ(pages.find("<b>first") != std::string::npos, !request.empty());
  }
}

TEST(Query, OnlyReadsAndKeepsToItsBudgets) {
  Opened heap(Accounts(), "timeout=300ms");
  for (const char* sql : {"ATTACH '/tmp/x.db' AS x", "VACUUM INTO '/tmp/x.db'", "CREATE TABLE t(a)",
                          "PRAGMA temp_store = FILE", "DELETE FROM Account", ""})
    EXPECT_THAT(heap.Csv(sql), testing::AnyOf(HasSubstr("can only read"), HasSubstr("not authorized"),
                                              HasSubstr("may not be modified")))
        << sql;
  // The packages' SQLite is built without that function.
  EXPECT_THAT(
      heap.Csv("SELECT load_extension('x')"),
      testing::AnyOf(HasSubstr("can only read"), HasSubstr("not authorized"), HasSubstr("no such function")));
  EXPECT_THAT(heap.Csv("SELECT 1; SELECT 2"), HasSubstr("one statement"));
  const std::string endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT ";
  EXPECT_THAT(heap.Csv(endless + "count(*) FROM n"), HasSubstr("timeout of 300"));
  EXPECT_THAT(Opened(Accounts(), "maxmemory=16m").Csv(endless + "zeroblob(10000) FROM n ORDER BY i DESC"),
              HasSubstr("maxmemory"));
  EXPECT_EQ(heap.Csv("SELECT 1; -- fine"), "1\n");
}

TEST(Query, AgreesWithBruteForceOnRandomHeaps) {
  for (unsigned seed = 1; seed <= 25 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    DumpBuilder built;
    built.Class("Link", "a b I:n");
    // Each takes 24 bytes, so a link can refer to one that is still to come.
    const DumpBuilder::Id first = built.New("Link") + 24;
    constexpr unsigned kLinks = 30;
    std::map<DumpBuilder::Id, std::set<DumpBuilder::Id>> targets;
    const auto any = [&] { return random() % 4 == 0 ? 0 : first + 24 * (random() % kLinks); };
    for (unsigned i = 0; i < kLinks; ++i) {
      const std::array to{any(), any()};
      targets[built.New("Link", {{"a", to[0]}, {"b", to[1]}, {"n", random() % 3}})] = {to.begin(), to.end()};
    }
    built.Static("App", "START", first);
    const auto reached = [&](DumpBuilder::Id without) {
      std::set<DumpBuilder::Id> seen{0, without};
      for (std::vector waiting{first}; !waiting.empty();) {
        const DumpBuilder::Id id = waiting.back();
        waiting.pop_back();
        if (seen.insert(id).second) waiting.insert(waiting.end(), targets[id].begin(), targets[id].end());
      }
      seen.erase(0), seen.erase(without);
      return seen;
    };
    Opened heap(built);
    const std::set<DumpBuilder::Id> live = reached(0);
    for (const DumpBuilder::Id id : live) {
      const auto referrers =
          std::ranges::count_if(live, [&](DumpBuilder::Id from) { return targets[from].contains(id); });
      EXPECT_EQ(heap.Csv(fmt::format(
                    "SELECT _retained_bytes, _bytes + (SELECT total(_retained_bytes) FROM dominated(l._id)), "
                    "(SELECT count(*) FROM referrers(l._id) WHERE _class = 'Link'), path_of(_id) LIKE "
                    "'static App.START%' FROM Link l WHERE _id = {}",
                    IdText(id))),
                fmt::format("{0},{0},{1},1\n", 24 * (live.size() - reached(id).size()), referrers))
          << seed;
    }
    // With the plus, SQLite does the grouping.
    for (const char* column : {"n", "a"})
      EXPECT_EQ(heap.Csv(fmt::format("SELECT {0}, count(*), min(_id) FROM Link GROUP BY {0}", column)),
                heap.Csv(fmt::format("SELECT {0}, count(*), min(_id) FROM Link GROUP BY +{0}", column)));
  }
}

TEST(Inspect, ThePathThroughALongListKeepsItsEnds) {
  DumpBuilder built;
  built.Class("Link", "next");
  const DumpBuilder::Id last = built.New("Link");
  DumpBuilder::Id head = last;
  for (int i = 0; i < 10'000; ++i) head = built.New("Link", {{"next", head}});
  built.Static("App", "HEAD", head);
  EXPECT_THAT(FormatText(Opened(built).browser.Inspect(IdText(last), {}), {}, "page"),
              HasSubstr("static App.HEAD -> Link " + IdText(last) + " (and on through next)"));
}

TEST(Inspect, AnObjectWithoutARootIsShownWithAWarning) {
  DumpBuilder built = Accounts();
  const DumpBuilder::Id list = built.List({built.String("lost")});
  Opened heap(built);
  EXPECT_THAT(FormatText(heap.browser.Inspect(IdText(list), {}), {}, "page"),
              AllOf(HasSubstr("may be garbage"), HasSubstr("= \"lost\"")));
  EXPECT_EQ(heap.Csv("SELECT count(*) FROM ArrayList"), "0\n");
}

}  // namespace

}  // namespace heapcensus::test
