#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heapcensus {

/// The memory and processors that this process may use, under cgroup v1, v2 or neither.
class Container {
 public:
  /// `root` goes before /proc and /sys; tests put a folder of their own there.
  explicit Container(std::string root = "");

  /// What can still be allocated before the machine or any enclosing cgroup runs out. Cheap enough to
  /// ask every few milliseconds. Nothing if /proc cannot be read.
  std::optional<std::uint64_t> HeadroomBytes() const;

  /// The tightest limit of a cgroup. Nothing if there is none.
  std::optional<std::uint64_t> LimitBytes() const;

  /// The tightest CPU quota, in processors. Nothing if there is none.
  std::optional<double> CpuQuota() const;
  /// Those in the affinity mask; at least 1.
  static unsigned AllowedProcessors();

 private:
  std::string root_;
  std::vector<std::string> memory_groups_;  // Only those with a limit.
  std::vector<std::string> cpu_groups_;
};

}  // namespace heapcensus
