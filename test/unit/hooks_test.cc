#include <gmock/gmock.h>

#include "agent/core/bytecodes.h"
#include "request/method_pattern.h"

namespace heapcensus {
namespace {

using testing::ElementsAre;

TEST(Bytecodes, OperandsThatLookLikeReturnsAreNone) {
  const std::vector<std::uint8_t> code{
      0x10, 0xb1,                          // 0: bipush
      0xc4, 0x84, 0xb1, 0xb1, 0xb1, 0xb1,  // 2: wide iinc
      0xb9, 0xb0, 0xb0, 0xb0, 0,           // 8: invokeinterface
      0xaa, 0,    0,    0,    0,    0,    23,   0,    0, 0, 0xb1, 0,
      0,    0,    0xb2,                                               // 13: tableswitch, two cases
      0,    0,    0,    23,   0xff, 0xff, 0xff, 0xf3,                 //     to 36, and to 0
      0xab, 0,    0,    0,    0,    0,    0,    20,   0, 0, 0,    1,  // 36: lookupswitch, one case
      0,    0,    0,    0xac, 0,    0,    0,    20,                   //
      0x9a, 0xff, 0xc8,                                               // 56: ifne 0
      0xb0};                                                          // 59: areturn
  const MethodSites sites = FindSites(code);
  EXPECT_THAT(sites.returns, ElementsAre(59));
  EXPECT_THAT(sites.jumps_to_start, ElementsAre(13, 56));
  EXPECT_THAT(sites.ways_past, ElementsAre(36, 59));
  EXPECT_THROW(FindSites(std::span(code).first(20)), std::out_of_range);
}

TEST(MethodPattern, MatchesClassesAsReportsDo) {
  const auto matches = [](const std::string& text, const char* type, const char* method) {
    return MethodPattern(text).MatchesClass(type) && MethodPattern(text).MatchesMethod(method);
  };
  for (const char* text :
       {"com.acme.Batch.run", "Batch.run", "*.r*", "com.acme.*.run", "com.acme.*", "Batch.*"}) {
    EXPECT_TRUE(matches(text, "com.acme.Batch", "run")) << text;
  }
  EXPECT_FALSE(matches("Batch.run", "com.acme.Batch", "runAll"));
  EXPECT_FALSE(matches("com.acme.Batch.*", "com.acme.Batch$Inner", "run"));
  EXPECT_FALSE(matches("Batch.*", "Batch", "<init>"));
  EXPECT_TRUE(matches("Batch.<init>", "Batch", "<init>"));
}

}  // namespace
}  // namespace heapcensus
