#include "system/container.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/address.h"
#include "base/text.h"
#include "system/proc_file.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kUnlimited = std::uint64_t{1} << 60;  // v1 writes "no limit" as nearly 2^63.

bool Lists(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = Split(list, ',');
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// This process's path in the v1 hierarchy of `controller`, or in the v2 hierarchy if that is empty.
std::optional<std::string_view> GroupPath(std::string_view cgroups, std::string_view controller) {
  for (const std::string_view line : Split(cgroups, '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view list = line.substr(first + 1, second - first - 1);
    if (controller.empty() ? list.empty() : Lists(list, controller)) return line.substr(second + 1);
  }
  return std::nullopt;
}

/// The folders of this process's group and of every ancestor that it can see.
std::vector<std::string> GroupFolders(const std::string& root, std::string_view cgroups,
                                      std::string_view mounts, std::string_view controller) {
  std::vector<std::string> folders;
  for (const std::string_view line : Split(mounts, '\n')) {
    const std::vector<std::string_view> fields = Split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool v2 = type == "cgroup2";
    if (!v2 && (type != "cgroup" || !Lists(fields.back(), controller))) continue;
    std::optional<std::string_view> path = GroupPath(cgroups, v2 ? "" : controller);
    if (!path) continue;
    // A container sees its own group, named by the mount's root, at the mount point.
    const std::string_view mount_root = fields[3] == "/" ? "" : fields[3];
    path = path->starts_with(mount_root) ? path->substr(mount_root.size()) : "";
    folders.push_back(root + std::string(fields[4]) + '/');
    for (const std::string_view name : Split(*path, '/')) {
      folders.push_back(folders.back() + std::string(name) + '/');
    }
  }
  return folders;
}

std::optional<std::uint64_t> NumberIn(const std::string& path) { return LeadingNumber(ReadKernelFile(path)); }

std::uint64_t MemoryLimit(const std::string& group, std::string_view stat) {
  // In v1 this is all that a container sees of a limit on an ancestor, as on ECS and Fargate.
  std::uint64_t limit = SumOfKey(stat, "hierarchical_memory_limit").value_or(kUnlimited);
  // Past memory.high the kernel stalls the whole group, the JVM included.
  for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    limit = std::min(limit, NumberIn(group + file).value_or(kUnlimited));
  }
  return std::min(limit, kUnlimited);
}

Charge ChargeOf(const std::string& group, bool mapped_is_free = false) {
  const std::string stat = ReadKernelFile(group + "memory.stat");
  const auto figure = [&](std::string_view v1, std::string_view v2) {
    return SumOfKey(stat, v1).value_or(SumOfKey(stat, v2).value_or(0));
  };
  auto used = NumberIn(group + "memory.current");
  if (!used) used = NumberIn(group + "memory.usage_in_bytes");
  const std::uint64_t inactive = figure("total_inactive_file", "inactive_file");
  const std::uint64_t cache = inactive + figure("total_active_file", "active_file");
  const std::uint64_t shared = figure("total_shmem", "shmem");
  // Shared memory, such as ZGC's heap, counts as mapped, but is no part of that cache.
  const std::uint64_t busy =
      (mapped_is_free ? 0 : Minus(figure("total_mapped_file", "file_mapped"), shared)) +
      figure("total_dirty", "file_dirty") + figure("total_writeback", "file_writeback");
  return {MemoryLimit(group, stat),    used.value_or(0), Minus(used.value_or(0), inactive),
          figure("total_rss", "anon"), shared,           cache,
          Minus(cache, busy)};
}

std::optional<double> QuotaOf(const std::string& group) {
  const std::string v2 = ReadKernelFile(group + "cpu.max");
  const auto quota = v2.empty() ? NumberIn(group + "cpu.cfs_quota_us") : LeadingNumber(v2);
  const auto period = v2.empty() ? NumberIn(group + "cpu.cfs_period_us")
                                 : LeadingNumber(std::string_view(v2).substr(v2.find(' ') + 1));
  if (quota.value_or(0) == 0 || period.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

}  // namespace

Container::Container(std::string root) : root_(std::move(root)) {
  const std::string cgroups = ReadKernelFile(root_ + "/proc/self/cgroup");
  const std::string mounts = ReadKernelFile(root_ + "/proc/self/mountinfo");
  memory_groups_ = GroupFolders(root_, cgroups, mounts, "memory");
  std::erase_if(memory_groups_, [](const std::string& group) {
    return MemoryLimit(group, ReadKernelFile(group + "memory.stat")) == kUnlimited;
  });
  cpu_groups_ = GroupFolders(root_, cgroups, mounts, "cpu");
}

std::optional<std::uint64_t> Container::HeadroomBytes() const {
  std::optional<std::uint64_t> headroom = SumOfKey(ReadKernelFile(root_ + "/proc/meminfo"), "MemAvailable");
  for (const std::string& group : memory_groups_) {
    const Charge charge = ChargeOf(group, mapped_is_free_);
    headroom =
        std::min(headroom.value_or(kUnlimited), Minus(charge.limit, Minus(charge.total, charge.droppable)));
  }
  return headroom;
}

std::optional<Charge> Container::TightestCharge() const {
  std::optional<Charge> tightest;
  // Where limits are equal, the outer group has all of the charge.
  for (const std::string& group : memory_groups_) {
    if (const Charge charge = ChargeOf(group); !tightest || charge.limit < tightest->limit) tightest = charge;
  }
  return tightest;
}

std::optional<std::uint64_t> Container::LimitBytes() const {
  const std::optional<Charge> charge = TightestCharge();
  return charge ? std::optional(charge->limit) : std::nullopt;
}

std::optional<double> Container::CpuQuota() const {
  std::optional<double> tightest;
  for (const std::string& group : cpu_groups_) {
    if (const std::optional<double> quota = QuotaOf(group))
      tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

unsigned Container::AllowedProcessors() {
  cpu_set_t allowed{};
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return std::max(known ? static_cast<unsigned>(CPU_COUNT(&allowed)) : std::thread::hardware_concurrency(),
                  1U);
}

unsigned Container::ThreadsFor(double share) const {
  const double allowed = AllowedProcessors();
  return static_cast<unsigned>(
      std::clamp(std::ceil(CpuQuota().value_or(allowed / share) * share), 1.0, allowed));
}

}  // namespace heapcensus
