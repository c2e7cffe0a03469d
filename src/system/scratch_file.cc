#include "system/scratch_file.h"

#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdlib>

#include "system/container.h"

namespace heapcensus {

std::string TemporaryFolder() {
  const char* given = std::getenv("TMPDIR");
  return given != nullptr && *given != 0 ? given : "/tmp";
}

Descriptor OpenScratchFile(const std::string& folder) {
  std::string name = folder + "/heapcensus-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  return file.valid() && unlink(name.c_str()) == 0 ? std::move(file) : Descriptor();
}

bool LeavesRoomOnDisk(const Descriptor& file, std::uint64_t more_bytes) {
  struct statfs disk {};
  if (fstatfs(file.get(), &disk) != 0 || disk.f_blocks == 0) return true;
  constexpr int kTmpfs = 0x01021994;
  constexpr std::uint64_t kMemoryReserve = 64 << 20;
  static const Container container;
  if (disk.f_type == kTmpfs &&
      container.HeadroomBytes().value_or(~std::uint64_t{0}) < more_bytes + kMemoryReserve)
    return false;
  const auto block_bytes = static_cast<std::uint64_t>(disk.f_bsize);
  return disk.f_bavail * block_bytes >=
         more_bytes + std::min<std::uint64_t>(disk.f_blocks * block_bytes / 20, 1 << 30);
}

}  // namespace heapcensus
