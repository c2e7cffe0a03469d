#include "test/support/full_pod.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace heapcensus::test {

std::string FullPod::Name() const {
  constexpr std::array kAskings{"oom", "threshold", "attach"};
  return fmt::format("{}MiB_{}_{}_{}_{}", mib, heap_percent, collector, shape,
                     kAskings.at(static_cast<std::size_t>(asking)));
}

Json FullPod::Run(const Cgroup& memory) const {
  memory.Set("memory.limit_in_bytes", std::uint64_t{mib} << 20);
  const std::string threshold = asking == Asking::kThreshold ? ",threshold=85%" : "";
  JavaProcess jvm(
      {{0, collector},
       {fmt::format("-XX:MaxRAM={}m", mib), fmt::format("-XX:MaxRAMPercentage={}", heap_percent),
        "-XX:+ExitOnOutOfMemoryError", AgentPath("file=r.json" + threshold), "Hoard", shape, "busy"},
       memory.Enter()});
  const auto written = [&] { return ReadFile(jvm.folder() / "r.json"); };
  jvm.Tell(asking == Asking::kOutOfMemory ? "go" : asking == Asking::kThreshold ? "88" : "80");
  const auto is_over = [&] { return !jvm.Running() || written().ends_with('\n'); };
  WaitUntil(
      "a full heap",
      [&] { return is_over() || (asking == Asking::kAttach && jvm.Out().ends_with("done\n")); }, 300);
  if (!is_over()) jvm.Load("suspects,file=r.json");
  const std::string text = written();
  if (memory.Kills() > 0 && (!text.empty() || jvm.Running() || jvm.Out().ends_with("done\n")))
    throw std::runtime_error("the kernel killed a process");
  return text.empty() ? Json() : Json::parse(text.substr(0, text.find('\n')));
}

}  // namespace heapcensus::test
