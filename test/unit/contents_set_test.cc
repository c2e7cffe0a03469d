#include "analysis/waste/contents_set.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

namespace heapcensus {
namespace {

TEST(ContentsSet, FindsEveryCopyOnceInAnyNumberOfShares) {
  constexpr int kValues = 400'000;
  for (const std::uint64_t room : {1U << 20, 1U << 30}) {
    ContentsSet set(kValues, room);
    int copies = 0;
    int shares = 0;
    do {
      ++shares;
      for (int i = 0; i < kValues + 1234; ++i)
        copies += set.IsCopy(ContentsSet::HashOf(std::to_string(i % kValues), 0)) ? 1 : 0;
    } while (set.NextShare());
    EXPECT_EQ(copies, 1234);
    EXPECT_EQ(shares, room == 1U << 20 ? 5 : 1);
  }
}

}  // namespace

}  // namespace heapcensus
