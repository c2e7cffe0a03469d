#include "heapcensus/request.h"

#include <gmock/gmock.h>

#include "base/java_names.h"
#include "request/class_pattern.h"
#include "request/file_pattern.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Request, HasTheDocumentedDefaults) {
  const Request request = *ParseRequest("");
  EXPECT_EQ(
      std::tuple(request.command, request.file, request.top, request.depth, request.sort, request.engine),
      std::tuple(Command::kHistogram, "stdout", 30U, 3U, Sort::kSize, Engine::kAuto));
  EXPECT_EQ(FormatOf(request), Format::kText);
}

TEST(Request, IgnoresCaseSpacesAndATrailingComma) {
  const Request request = *ParseRequest(
      " STATS , Class : Order,class=a\\,b, "
      "file=/a:b=c.JSON,TOP:0,signal=sigusr1,mode=640,shallow,No-Shallow,");
  EXPECT_EQ(request.command, Command::kStats);
  EXPECT_THAT(request.classes, ElementsAre("Order", "a,b"));
  EXPECT_EQ(std::tuple(request.file, request.top, request.signal, request.mode, request.shallow),
            std::tuple("/a:b=c.JSON", 0U, Signal::kUsr1, 0640U, false));
  EXPECT_EQ(FormatOf(request), Format::kJson);
  EXPECT_EQ(FormatOf(*ParseRequest("file=a.json,format=text")), Format::kText);
}

TEST(Request, ReadsUnits) {
  const std::map<std::string, std::uint64_t> sizes{
      {"512", 512}, {"2k", 2048}, {"3 MiB", 3 << 20}, {"1.5GB", 3U << 29}, {"8g", 1ULL << 33}};
  for (const auto& [text, bytes] : sizes)
    EXPECT_EQ(ParseRequest("maxmemory=" + text)->max_memory_bytes, bytes);
  const std::map<std::string, milliseconds> times{{"250ms", milliseconds(250)},
                                                  {"1.5S", milliseconds(1500)},
                                                  {"2m", milliseconds(120'000)},
                                                  {"1h", milliseconds(3'600'000)},
                                                  {"none", kNoTimeLimit}};
  for (const auto& [text, time] : times) EXPECT_EQ(ParseRequest("maxpause=" + text)->max_pause, time);
}

TEST(Request, NamesCauseAndRemedy) {
  const std::map<std::string, std::string> cases{
      {"histgoram", "did you mean 'histogram'?"},
      {"tpo=3", "did you mean 'top'?"},
      {"no-top", "unknown command or option 'no-top'"},
      {"=3", "unknown command or option '=3'"},
      {"histogram,top", "jcmd cuts an unquoted request at its first '='; use colons instead, as in top:20"},
      {"top,depth=1", "top needs a value"},
      {"file=", "file needs a value"},
      {"top=-1", "bad value '-1' for top"},
      {"top=99999999999", "bad value"},
      {"depth=33", "from 0 to 32"},
      {"mode=888", "octal"},
      {"sort=retaned", "did you mean 'retained'?"},
      {"signal=USR2", "give one of none, QUIT, USR1"},
      {"maxpause=5", "a time in ms, s, m or h"},
      {"timeout=1e9s", "bad value"},
      {"maxmemory=12q", "a size in bytes, k, m or g"},
      {"maxmemory=99999999999999g", "bad value"},
      {"file=/tmp/%x", "% is followed by p, t, n, h or %"},
      {"shallow=true", "write shallow or no-shallow"},
      {"count", "count needs a class"},
      {"count=String", "takes no value"},
      {"count,stats,class=A", "one command"},
      {"stats,class=A,shallow", "drop shallow"},
      {"shallow,sort=retained", "drop shallow"},
      {"suspects,shallow", "drop shallow"},
      {"paths", "needs a class"},
      {"threshold=85", "its % sign"},
      {"threshold=101%", "its % sign"},
      {"threshold=0%", "its % sign"},
      {"interval=0s", "above 0"},
      {"cachesize=-", "a whole number"},
      {"cachereplacement=fifo", "flush, lru"},
      {"then=exit,no-oom", "drop one"},
      {"oom=false", "oom or no-oom"},
      {"enter=run", "a class and a method"},
      {"enter=A.b(int)", "a class and a method"},
      {"source=A.java", "add one"},
      {"gc,exit", "hang a shutdown"},
      {"threads,format=prometheus", "use text or json"},
      {"diff", "saved reports"},
      {std::string("file=a\0b", 8), "NUL"},
      {std::string(20'000, 'x'), "shorten it"},
  };
  for (const auto& [text, message] : cases) {
    const Status status = ParseRequest(text).status();
    EXPECT_EQ(status.code(), StatusCode::kBadRequest) << text;
    EXPECT_THAT(status.message(), HasSubstr(message));
  }
}

TEST(Request, AcceptsEveryExampleThatItsMessagesGive) {
  for (const OptionSpec& option : Options()) {
    const std::string item =
        std::string(option.name) + (option.is_switch() ? "" : ":") + std::string(option.example);
    EXPECT_EQ(ParseRequest("enter:A.b,values,class:A," + item).status().message(), "");
    EXPECT_THAT(HelpText(), HasSubstr("  " + std::string(option.name)));
  }
}

TEST(Request, ReadsTriggers) {
  const Request request =
      *ParseRequest("threshold:87.5 %,interval=5m,exit,no-oom,cooldown=0,cachesize=-1,return=A.b");
  EXPECT_EQ(request.threshold.value().percent, 87.5);
  EXPECT_EQ(request.interval, std::chrono::minutes(5));
  EXPECT_EQ(std::tuple(request.exit, request.oom, request.cooldown.count(), request.cache_size),
            std::tuple(true, false, 0, -1));
  EXPECT_EQ(request.leave, std::vector<std::string>{"A.b"});
  EXPECT_EQ(ParseRequest("threshold=2g")->threshold.value().bytes, 2ULL << 30);
  EXPECT_EQ(FormatOf(*ParseRequest("file=a.PROM")), Format::kPrometheus);
}

TEST(FilePattern, Expands) {
  EXPECT_EQ(ExpandFilePattern("/a/%p-%t-%n-%%p", {12, "now", 3}), "/a/12-now-3-%p");
}

TEST(ClassPattern, MatchesEverySpelling) {
  for (const char* text : {"com.acme.Shop$Order", "Shop$Order", "Order", "Shop.Order", "com/acme/Shop$Order",
                           "Lcom/acme/Shop$Order;", "com.*", "*Ord*", "Ord*"}) {
    EXPECT_TRUE(ClassPattern(text).Matches("com.acme.Shop$Order")) << text;
  }
  for (const char* text : {"order", "rder", "Shop", "acme.Shop$Order", "LOrder;", "Order[]", "org.*"}) {
    EXPECT_FALSE(ClassPattern(text).Matches("com.acme.Shop$Order")) << text;
  }
  EXPECT_TRUE(ClassPattern("[B").Matches("byte[]"));
  EXPECT_FALSE(ClassPattern("[B").Matches("byte[][]"));
  EXPECT_FALSE(ClassPattern("String").Matches("java.lang.String[]"));
}

TEST(ClassPattern, SuggestsNearNames) {
  const std::vector<std::string_view> names{"java.lang.String", "java.util.HashMap", "Shop$Order"};
  EXPECT_THAT(ClassPattern("hashmap").Nearest(names), ElementsAre("java.util.HashMap"));
  EXPECT_THAT(ClassPattern("java.util.String").Nearest(names), ElementsAre("java.lang.String"));
  EXPECT_THAT(ClassPattern("Zebra").Nearest(names), ElementsAre());
}

TEST(JavaNames, AreAsInSource) {
  EXPECT_EQ(JavaNameOfSignature("[[J"), "long[][]");
  EXPECT_EQ(JavaNameOfSignature("[Ljava/util/Map$Entry;"), "java.util.Map$Entry[]");
  EXPECT_EQ(JavaNameOfSignature("La/B$$Lambda.0x00012;"), "a.B$$Lambda/0x00012");
  EXPECT_EQ(JavaNameOfSignature("La/B$$Lambda$1/4711;"), "a.B$$Lambda$1/4711");
  EXPECT_EQ(JavaNameOfSignature("["), "[");
}

}  // namespace
}  // namespace heapcensus
