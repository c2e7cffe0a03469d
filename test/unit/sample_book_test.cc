#include "agent/core/sample_book.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace heapcensus::agent {
namespace {

/// Handles are numbers, and the odd ones have been collected.
struct Handles {
  std::atomic<std::size_t> made = 0;
  std::atomic<std::size_t> released = 0;
  SampleBook::Tools tools{[](const SampleBook::RawFrame& raw) {
                            return StackFrame{"Class.method" + std::to_string(raw.second), "Class.java", 1};
                          },
                          [](void* handle) { return reinterpret_cast<std::uintptr_t>(handle) % 2 == 1; },
                          [this](void* /*handle*/) { ++released; },
                          [this](void* /*object*/) {
                            return reinterpret_cast<void*>(++made);  // NOLINT(performance-no-int-to-ptr)
                          }};
};

TEST(SampleBook, ThinsWithoutBiasAndWithinItsLimits) {
  for (const unsigned different_stacks : {10U, 1'000'000U}) {
    SampleBook book;
    Handles handles;
    book.Open(1024, true);
    const auto allocate = [&](unsigned seed) {
      std::mt19937 random(seed);
      for (int i = 0; i < 60'000; ++i) {
        const double bytes = std::max(book.least_bytes(), 1024.0);
        if (!std::bernoulli_distribution(1024 / bytes)(random)) continue;
        const std::vector<SampleBook::RawFrame> raw(10, {nullptr, random() % different_stacks});
        book.Add({nullptr, nullptr, bytes, {}}, raw, handles.tools);
      }
    };
    std::thread other(allocate, 1);
    allocate(2);
    other.join();

    std::shared_ptr<const Tracking> lent = book.Lend();
    EXPECT_GT(lent->state.thinning, 1U);
    EXPECT_LT(lent->samples.size(), 2 * SampleBook::kMostSamples);
    double live = 0;
    for (const AllocationSample& sample : lent->samples)
      live += handles.tools.is_collected(sample.handle) ? 0 : sample.bytes;
    EXPECT_NEAR(live / 1024, 60'000, 9000);

    const std::size_t before = handles.released;
    book.Close(handles.tools);
    EXPECT_EQ(handles.released, before);
    lent.reset();
    book.Close(handles.tools);
    EXPECT_EQ(handles.released, handles.made);
  }
}

TEST(SampleBook, ThinningLeavesAGiantArrayAsItIs) {
  constexpr double kGiant = 1 << 30;
  SampleBook book;
  Handles handles;
  handles.tools.is_collected = [](void* /*handle*/) { return false; };
  book.Open(1024, true);
  const std::vector<SampleBook::RawFrame> raw(1);
  for (int i = 0; i < 50'000; ++i)
    book.Add({nullptr, nullptr, i < 20 ? kGiant : std::max(book.least_bytes(), 1024.0), {}}, raw,
             handles.tools);
  const std::shared_ptr<const Tracking> lent = book.Lend();
  EXPECT_GE(lent->state.thinning, 4U);
  EXPECT_EQ(std::ranges::count(lent->samples, kGiant, &AllocationSample::bytes), 20);
}

}  // namespace
}  // namespace heapcensus::agent
