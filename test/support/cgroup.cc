#include "test/support/cgroup.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "system/proc_file.h"

namespace heapcensus::test {

Cgroup::Cgroup(const std::string& controller) {
  const std::string groups = ReadFile("/proc/self/cgroup");
  for (const std::string_view line : Split(groups, '\n')) {
    const std::vector<std::string_view> parts = Split(line, ':');
    if (parts.size() != 3 || std::ranges::count(Split(parts[1], ','), controller) == 0) continue;
    const Path folder = fmt::format("/sys/fs/cgroup/{}{}/heapcensus-test-{}", controller, parts[2], getpid());
    if (std::error_code error; std::filesystem::create_directory(folder, error)) folder_ = folder;
  }
}

Cgroup::~Cgroup() {
  // A helper ends a moment after its JVM.
  try {
    if (exists())
      WaitUntil(
          "the cgroup to empty", [&] { return rmdir(folder_.c_str()) == 0; }, 10);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  }
}

Words Cgroup::Enter() const {
  return {"bash", "-c", R"(echo $$ > "$0" && exec "$@")", folder_ / "cgroup.procs"};
}

std::uint64_t Cgroup::Figure(const std::string& file) const { return LeadingNumber(Read(file)).value(); }

std::uint64_t Cgroup::Kills() const { return SumOfKey(Read("memory.oom_control"), "oom_kill").value(); }

}  // namespace heapcensus::test
