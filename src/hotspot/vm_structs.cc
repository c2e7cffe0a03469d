#include "hotspot/vm_structs.h"

#include <dlfcn.h>

#include <memory>

#include "base/failure.h"

namespace heapcensus::hotspot {
namespace {

[[noreturn]] void NotHotSpot() { throw Failure(StatusCode::kUnavailable, "this JVM is not HotSpot"); }

/// One of the exported tables. Each ends with an entry that has no name.
class Table {
 public:
  Table(void* library, std::string_view kind)
      : library_(library), prefix_(fmt::format("gHotSpotVM{}", kind)) {}

  Address Column(std::string_view name) const { return Exported(fmt::format("Entry{}Offset", name)); }

  template <class Visit>
  void ForEach(std::string_view name_column, Visit&& visit) const {
    const Address name = Column(name_column);
    const Address stride = Exported("EntryArrayStride");
    for (Address entry = Exported("s"); Load(entry + name) != 0; entry += stride) {
      visit(Load<const char*>(entry + name), entry);
    }
  }

 private:
  Address Exported(const std::string& suffix) const {
    const void* symbol = dlsym(library_, (prefix_ + suffix).c_str());
    if (symbol == nullptr) NotHotSpot();
    return Load(reinterpret_cast<Address>(symbol));
  }

  void* library_;
  std::string prefix_;
};

struct CloseLibrary {
  void operator()(void* library) const { dlclose(library); }
};

}  // namespace

VmStructs::VmStructs(JavaVM& vm) {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(vm.functions->GetEnv), &info) == 0) NotHotSpot();
  const std::unique_ptr<void, CloseLibrary> library(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
  if (!library) NotHotSpot();
  ReadTables(library.get());
  ReadFlags();
}

void VmStructs::ReadTables(void* library) {
  const Table fields(library, "Struct");
  const Address field_name = fields.Column("FieldName");
  const Address is_static = fields.Column("IsStatic");
  const Address address = fields.Column("Address");
  const Address offset = fields.Column("Offset");
  fields.ForEach("TypeName", [&](const char* type, Address entry) {
    entries_[fmt::format("{}::{}", type, Load<const char*>(entry + field_name))] =
        Load(entry + (Load<std::int32_t>(entry + is_static) != 0 ? address : offset));
  });

  const Table types(library, "Type");
  const Address size = types.Column("Size");
  types.ForEach("TypeName", [&](const char* name, Address entry) { entries_[name] = Load(entry + size); });

  const Table integers(library, "IntConstant");
  const Address integer = integers.Column("Value");
  integers.ForEach("Name", [&](const char* name, Address entry) {
    entries_[name] = static_cast<Address>(Load<std::int32_t>(entry + integer));
  });
  const Table constants(library, "LongConstant");
  const Address value = constants.Column("Value");
  constants.ForEach("Name", [&](const char* name, Address entry) { entries_[name] = Load(entry + value); });
}

int VmStructs::Jdk() const {
  // JDK 8 calls itself HotSpot 25, and is the last without a security version.
  const int major = Load<int>(Get({"Abstract_VM_Version::_vm_major_version"}));
  return Find({"Abstract_VM_Version::_vm_security_version"}) ? major : major - 17;
}

void VmStructs::ReadFlags() {
  const Address first = Load(Get({"JVMFlag::flags", "Flag::flags"}));
  const Address count = Load(Get({"JVMFlag::numFlags", "Flag::numFlags"}));
  const Address stride = Get({"JVMFlag", "Flag"});
  const Address name = Get({"JVMFlag::_name", "Flag::_name"});
  const Address value = Get({"JVMFlag::_addr", "Flag::_addr"});
  for (Address flag = first; flag < first + count * stride; flag += stride) {
    if (Load(flag + name) != 0 && Load(flag + value) != 0) {
      flags_[Load<const char*>(flag + name)] = Load(flag + value);
    }
  }
}

std::optional<Address> VmStructs::Find(Names names) const {
  for (const std::string_view name : names) {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  }
  return std::nullopt;
}

Address VmStructs::Get(Names names) const {
  if (const auto found = Find(names)) return *found;
  throw Failure(StatusCode::kUnavailable, "this JVM does not describe {}", *names.begin());
}

}  // namespace heapcensus::hotspot
