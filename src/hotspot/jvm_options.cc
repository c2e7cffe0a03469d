#include "hotspot/jvm_options.h"

#include "base/failure.h"
#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

std::vector<std::string> JvmOptions(JavaVM& vm) {
  std::vector<std::string> options;
  static_cast<void>(Guarded([&] {
    const VmStructs structs(vm);
    const Address array = Load(structs.Get({"Arguments::_jvm_args_array"}));
    const auto count = Load<std::uint32_t>(structs.Get({"Arguments::_num_jvm_args"}));
    for (std::uint32_t i = 0; i < count; ++i) {
      const Address text = CheckedLoad(array + i * sizeof(Address));
      CheckedLoad(text);
      options.emplace_back(static_cast<const char*>(Pointer(text)));
    }
  }));
  return options;
}

}  // namespace heapcensus::hotspot
