#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heapcensus {

/// What a cgroup is charged for, in bytes.
struct Charge {
  std::uint64_t limit = 0;
  std::uint64_t total = 0;
  std::uint64_t working_set =
      0;  ///< As Kubernetes has it: all but the page cache that has not been used lately.
  std::uint64_t anonymous = 0;
  std::uint64_t shared = 0;     ///< Files in tmpfs, and shared memory.
  std::uint64_t cache = 0;      ///< All other page cache,
  std::uint64_t droppable = 0;  ///< and the part of that which is neither mapped nor dirty.
};

/// The memory and processors that this process may use, under cgroup v1, v2 or neither.
class Container {
 public:
  /// `root` goes before /proc and /sys; tests put a folder of their own there.
  explicit Container(std::string root = "");

  /// What can still be allocated before the machine or any enclosing cgroup runs out. Cheap enough to
  /// ask every few milliseconds. Nothing if /proc cannot be read.
  std::optional<std::uint64_t> HeadroomBytes() const;

  /// For a process that maps large files to read them: the kernel drops mapped pages too, when it must.
  void CountMappedFilesAsFree() { mapped_is_free_ = true; }

  /// The tightest limit of a cgroup. Nothing if there is none.
  std::optional<std::uint64_t> LimitBytes() const;

  /// Of the group with that limit.
  std::optional<Charge> TightestCharge() const;

  /// The tightest CPU quota, in processors. Nothing if there is none.
  std::optional<double> CpuQuota() const;
  /// Those in the affinity mask; at least 1.
  static unsigned AllowedProcessors();
  /// How many threads keep that share of the quota busy, or all processors where there is no quota.
  unsigned ThreadsFor(double share) const;

 private:
  std::string root_;
  bool mapped_is_free_ = false;
  std::vector<std::string> memory_groups_;  // Only those with a limit.
  std::vector<std::string> cpu_groups_;
};

}  // namespace heapcensus
