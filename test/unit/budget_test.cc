#include "driver/budget.h"

#include <gmock/gmock.h>

#include "base/failure.h"
#include "system/proc_file.h"
#include "test/support/process.h"

namespace heapcensus::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t kMiB = 1 << 20;

/// A made-up /proc and /sys, with 8 GiB available.
class Machine : public testing::Test {
 protected:
  Machine() { Put("proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable:    8388608 kB\n"); }

  void Put(const std::string& path, const std::string& text) { WriteFile(root_ / path, text); }
  void PutMiB(const std::string& path, std::uint64_t mib) { Put(path, std::to_string(mib * kMiB) + '\n'); }
  Container Look() const { return Container(root_.path()); }
  Budget BudgetFor(const std::string& request) const { return {*ParseRequest(request), Look(), cancelled_}; }

  void UseV2(std::uint64_t limit_mib, std::uint64_t used_mib) {
    Put("proc/self/cgroup", "0::/pod/app\n");
    Put("proc/self/mountinfo", "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
    Put("cg/pod/app/memory.max", "max\n");
    PutMiB("cg/pod/memory.max", limit_mib);
    PutMiB("cg/pod/memory.current", used_mib);
  }

  TempDir root_;
  Cancellation cancelled_;
};

TEST_F(Machine, WithoutCgroupsHeadroomIsMemAvailable) { EXPECT_EQ(Look().HeadroomBytes(), 8192 * kMiB); }

TEST_F(Machine, V2TakesTheTightestAncestorAndCountsCleanCacheAsFree) {
  UseV2(1000, 900);
  Put("cg/pod/memory.stat", "anon 1\ninactive_file 31457280\nactive_file 20971520\nfile_mapped 10485760\n");
  EXPECT_EQ(Look().HeadroomBytes(), 140 * kMiB);
  PutMiB("cg/pod/app/memory.high", 500);
  PutMiB("cg/pod/app/memory.current", 510);
  EXPECT_EQ(Look().HeadroomBytes(), 0U);
  Put("cg/pod/cpu.max", "150000 100000\n");
  Put("cg/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(Look().CpuQuota(), 1.5);
  EXPECT_EQ(BudgetFor("").Threads(), 1U);
}

TEST_F(Machine, V1IsFoundWhereAContainerMountsItsOwnGroup) {
  Put("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  Put("proc/self/mountinfo",
      "31 25 0:27 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n"
      "32 25 0:28 /docker/abc /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  PutMiB("cg/memory/memory.limit_in_bytes", 512);
  PutMiB("cg/memory/memory.usage_in_bytes", 500);
  Put("cg/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 8388608\n");
  Put("cg/cpu/cpu.cfs_quota_us", "50000\n");
  Put("cg/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Look().HeadroomBytes(), 20 * kMiB);
  EXPECT_EQ(Look().CpuQuota(), 0.5);
}

TEST_F(Machine, V1HonoursALimitThatIsSetAboveWhatTheContainerSees) {
  Put("proc/self/cgroup", "4:memory:/ecs/task/app\n");
  Put("proc/self/mountinfo", "31 25 0:27 /ecs/task/app /cg/memory ro - cgroup cgroup rw,memory\n");
  Put("cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
  PutMiB("cg/memory/memory.usage_in_bytes", 500);
  Put("cg/memory/memory.stat", "hierarchical_memory_limit 536870912\n");
  EXPECT_EQ(Look().HeadroomBytes(), 12 * kMiB);
}

TEST_F(Machine, AHeapInSharedMemoryDoesNotCancelTheFreeCache) {
  UseV2(1000, 900);
  Put("cg/pod/memory.stat",
      "inactive_file 52428800\nactive_file 0\nshmem 629145600\nfile_mapped 639631360\n");
  EXPECT_EQ(Look().HeadroomBytes(), 140 * kMiB);
}

TEST_F(Machine, LightWorkAndAStoppedJvmComeCloserToTheLimit) {
  UseV2(1000, 976);
  Budget budget = BudgetFor("");
  EXPECT_EQ(budget.memory_bytes(), 0U);
  EXPECT_EQ(budget.light_bytes(), 10 * kMiB);
  budget.SetJvmStopped(true);
  EXPECT_EQ(budget.memory_bytes(), 12 * kMiB);
  budget.AllowLastStep();
  EXPECT_EQ(budget.memory_bytes(), 20 * kMiB);
}

TEST_F(Machine, WhatIsHeldOrSetAsideCountsInThePeak) {
  Budget budget = BudgetFor("maxmemory=10m");
  budget.Hold(3 * kMiB);
  budget.SetAsideForAnswer(2 * kMiB);
  EXPECT_EQ(budget.memory_bytes(), 7 * kMiB);
  EXPECT_EQ(budget.light_bytes(), 5 * kMiB);
  EXPECT_EQ(budget.peak_bytes(), 5 * kMiB);
}

TEST_F(Machine, TheMemoryBudgetLeavesAReserveEvenWhenRaised) {
  UseV2(1000, 600);
  EXPECT_EQ(BudgetFor("").memory_bytes(), 300 * kMiB);
  EXPECT_EQ(BudgetFor("maxmemory=10m").memory_bytes(), 10 * kMiB);
  EXPECT_EQ(BudgetFor("maxmemory=10g").memory_bytes(), 350 * kMiB);
  EXPECT_THAT(Guarded([&] { BudgetFor("maxmemory=10m").CheckMemory(11 * kMiB); }).message(),
              HasSubstr("maxmemory is 10.0 MiB; raise it"));
  UseV2(1000, 980);
  EXPECT_THAT(Guarded([&] { BudgetFor("").RequireMemory(kMiB, "it"); }).message(),
              HasSubstr("only 20.0 MiB is free; raise the container's memory limit"));
}

TEST_F(Machine, WorkStopsWhenOthersUseUpTheHeadroom) {
  UseV2(1000, 600);
  const Budget budget = BudgetFor("");
  EXPECT_NO_THROW(budget.CheckHeadroom());
  UseV2(1000, 901);
  EXPECT_THROW(budget.CheckHeadroom(), Failure);
}

TEST_F(Machine, PausesAddUpAgainstTheLimit) {
  Budget budget = BudgetFor("");
  EXPECT_NO_THROW(budget.RequirePause(Millis(4000), "a walk"));
  budget.SpendPause(Millis(2000));
  EXPECT_THAT(Guarded([&] { budget.RequirePause(Millis(4000), "a walk"); }).message(),
              HasSubstr("maxpause:9s"));
  EXPECT_THROW(budget.CheckPause(Millis(2500), Millis(600)), Failure);
  EXPECT_NO_THROW(BudgetFor("engine=jvmti").RequirePause(Millis(1e6), "a walk"));
  EXPECT_NO_THROW(BudgetFor("shallow").RequirePause(Millis(1e6), "a walk"));
}

TEST(HelperMemory, IsUnknownWhereTheKernelCallsEveryPagePrivate) {
  EXPECT_EQ(PrivateBytesIn("Shared_Clean: 8 kB\nShared_Dirty: 900 kB\nPrivate_Dirty: 4 kB\n"), 4096U);
  EXPECT_EQ(PrivateBytesIn("Shared_Clean: 0 kB\nShared_Dirty: 0 kB\nPrivate_Dirty: 904 kB\n"), std::nullopt);
}

}  // namespace
}  // namespace heapcensus::test
