#pragma once

#include <cstdint>
#include <string>

#include "test/support/process.h"

namespace heapcensus::test {

/// A cgroup v1 group of one controller, below the one that this process runs in. It must outlive its
/// processes.
class Cgroup {
 public:
  explicit Cgroup(const std::string& controller);
  Cgroup(Cgroup&&) = delete;
  ~Cgroup();

  /// False where the machine has no such controller, or forbids it.
  bool exists() const { return !folder_.empty(); }

  /// Goes before a command.
  Words Enter() const;

  std::string Read(const std::string& file) const { return ReadFile(folder_ / file); }
  std::uint64_t Figure(const std::string& file) const;
  void Set(const std::string& file, std::uint64_t value) const {
    WriteFile(folder_ / file, std::to_string(value));
  }

  // For the memory controller.
  void LeaveFree(std::uint64_t mib) const {
    Set("memory.limit_in_bytes", Figure("memory.usage_in_bytes") + (mib << 20));
  }
  std::uint64_t Kills() const;

 private:
  Path folder_;
};

}  // namespace heapcensus::test
