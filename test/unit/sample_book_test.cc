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
        const unsigned halvings = book.halvings();
        if (random() % (1U << halvings) != 0) continue;
        const std::vector<SampleBook::RawFrame> raw(10, {nullptr, random() % different_stacks});
        book.Add({nullptr, nullptr, static_cast<double>(1U << halvings), {}, halvings}, raw, handles.tools);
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
    EXPECT_NEAR(live, 60'000, 9000);

    const std::size_t before = handles.released;
    book.Close(handles.tools);
    EXPECT_EQ(handles.released, before);
    lent.reset();
    book.Close(handles.tools);
    EXPECT_EQ(handles.released, handles.made);
  }
}

}  // namespace

}  // namespace heapcensus::agent
