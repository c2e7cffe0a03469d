#include "system/huge_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "base/mapped_memory.h"
#include "system/proc_file.h"

namespace heapcensus {

bool GetsHugePages(bool advised) {
  const std::string mode = ReadKernelFile("/sys/kernel/mm/transparent_hugepage/enabled");
  return mode.find("[always]") != std::string::npos ||
         (advised && mode.find("[madvise]") != std::string::npos);
}

void RestoreHugePages(std::uintptr_t begin, std::uintptr_t end, const std::function<bool()>& go_on) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which the headers of an old libc lack.
  const std::uint64_t block =
      LeadingNumber(ReadKernelFile("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")).value_or(0);
  // An empty range asks whether the kernel knows the advice.
  if (block == 0 || madvise(nullptr, 0, kCollapse) != 0) return;
  std::vector<unsigned char> resident(block / PageBytes());
  for (std::uintptr_t at = (begin + block - 1) / block * block; at + block <= end; at += block) {
    void* start = reinterpret_cast<void*>(at);  // NOLINT(performance-no-int-to-ptr)
    if (mincore(start, block, resident.data()) != 0 ||
        !std::all_of(resident.begin(), resident.end(), [](unsigned char page) { return (page & 1) != 0; })) {
      continue;
    }
    if (!go_on()) return;
    madvise(start, block, kCollapse);  // Without a free huge page the block stays as it is.
  }
}

}  // namespace heapcensus
