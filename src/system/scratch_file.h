#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"

namespace heapcensus {

/// TMPDIR, or /tmp.
std::string TemporaryFolder();

/// A file that only this user can read, and that has no name, so it goes however the process ends. Not valid,
/// with `errno` set, if the folder takes none.
Descriptor OpenScratchFile(const std::string& folder);

/// Whether the file can grow by that much and leave a reserve on its disk: a twentieth, or at most 1 GiB.
/// In tmpfs, the container needs a reserve of memory too.
bool LeavesRoomOnDisk(const Descriptor& file, std::uint64_t more_bytes);

}  // namespace heapcensus
