#include "hotspot/gauges.h"

#include <string_view>

namespace heapcensus::hotspot {

Gauges::Gauges(const VmStructs& vm) {
  const Range counters{Load(vm.Get({"PerfMemory::_start"})), Load(vm.Get({"PerfMemory::_top"}))};
  if (counters.begin == 0) return;
  const auto field = [&](Address base, std::string_view name) {
    return Load<std::uint32_t>(base + vm.Get({name}));
  };
  for (Address entry = counters.begin + field(counters.begin, "PerfDataPrologue::entry_offset");
       counters.Contains(entry);) {
    const Address name = entry + field(entry, "PerfDataEntry::name_offset");
    const Address data = entry + field(entry, "PerfDataEntry::data_offset");
    if (data <= name || !counters.Contains(data)) return;
    const std::string_view text = static_cast<const char*>(Pointer(name));
    if (text == "sun.gc.metaspace.used") metaspace_.push_back(data);
    if (text.starts_with("sun.gc.generation.") && text.ends_with(".used")) spaces_.push_back(data);
    entry += field(entry, "PerfDataEntry::entry_length");
  }
}

std::optional<std::uint64_t> Gauges::Sum(const std::vector<Address>& counters) {
  std::uint64_t sum = 0;
  for (const Address counter : counters) sum += Load(counter);
  return sum == 0 ? std::nullopt : std::optional(sum);
}

}  // namespace heapcensus::hotspot
