#pragma once

#include <cstdint>
#include <functional>

namespace heapcensus {

/// Whether the kernel backs anonymous memory with transparent huge pages. `advised`: the memory has
/// MADV_HUGEPAGE.
bool GetsHugePages(bool advised);

/// A write to a huge page that a fork has shared splits it for good, which slows every later read. This joins
/// the pages between `begin` and `end` again, where the kernel can (Linux 6.1). It leaves out each block that
/// has a page missing, so the process does not grow. `go_on` is asked before each block.
void RestoreHugePages(std::uintptr_t begin, std::uintptr_t end, const std::function<bool()>& go_on);

}  // namespace heapcensus
