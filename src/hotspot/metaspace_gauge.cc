#include "hotspot/metaspace_gauge.h"

#include <string_view>

namespace heapcensus::hotspot {

MetaspaceGauge::MetaspaceGauge(const VmStructs& vm) {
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
    if (std::string_view(static_cast<const char*>(Pointer(name))) == "sun.gc.metaspace.used") counter_ = data;
    entry += field(entry, "PerfDataEntry::entry_length");
  }
}

}  // namespace heapcensus::hotspot
