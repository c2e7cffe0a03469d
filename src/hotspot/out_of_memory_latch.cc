#include "hotspot/out_of_memory_latch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace heapcensus::hotspot {
namespace {

constexpr std::string_view kCompareAndSwap = "\xf0\x0f\xb1";
constexpr std::size_t kLeaBytes = 7;
constexpr std::size_t kLatchReach = 48;  // How far from the swap either address is loaded.

/// The variables whose addresses `code` takes, with `lea reg, [rip + offset]`. `code` lies at `address`.
std::vector<Address> AddressesTaken(std::string_view code, Address address) {
  std::vector<Address> taken;
  for (std::size_t i = 0; i + kLeaBytes <= code.size(); ++i) {
    if ((code[i] & ~4) != 0x48 || code[i + 1] != '\x8d' || (code[i + 2] & 0xc7) != 5) continue;
    const auto offset = Load<std::int32_t>(reinterpret_cast<Address>(&code[i + 3]));
    taken.push_back(address + i + kLeaBytes + static_cast<Address>(offset));
  }
  return taken;
}

}  // namespace

std::optional<Address> FindOutOfMemoryLatch(const LibraryImage& library, const VmStructs& vm) {
  // From the file, since reading all the code in place would make it resident.
  const Descriptor file(open(library.path().c_str(), O_RDONLY | O_CLOEXEC));
  const Address flag = vm.FlagAddress("HeapDumpOnOutOfMemoryError");
  std::set<Address> latches;
  std::string buffer(1 << 16, 0);
  for (Address offset = 0; offset < library.code().bytes(); offset += buffer.size() - 4 * kLatchReach) {
    const ssize_t length =
        pread(file.get(), buffer.data(), std::min(buffer.size(), library.code().bytes() - offset),
              static_cast<off_t>(library.code_offset_in_file() + offset));
    if (length <= 0) break;
    const std::string_view code(buffer.data(), static_cast<std::size_t>(length));
    const Address start = library.code().begin + offset;
    for (std::size_t at = code.find(kCompareAndSwap, kLatchReach); at != std::string_view::npos;
         at = code.find(kCompareAndSwap, at + 1)) {
      if (std::ranges::count(AddressesTaken(code.substr(at, kLatchReach), start + at), flag) == 0) continue;
      // The file may have been replaced since the JVM loaded it.
      const std::string_view before = code.substr(at - kLatchReach, kLatchReach + kCompareAndSwap.size());
      if (std::memcmp(before.data(), Pointer(start + at - kLatchReach), before.size()) != 0) continue;
      const std::vector<Address> taken = AddressesTaken(before, start + at - kLatchReach);
      if (!taken.empty() && library.data().Contains(taken.back())) latches.insert(taken.back());
    }
  }
  return latches.size() == 1 ? std::optional(*latches.begin()) : std::nullopt;
}

}  // namespace heapcensus::hotspot
