#include "base/mapped_memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace heapcensus {

std::size_t PageBytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

MappedMemory::~MappedMemory() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

void MappedMemory::Grow(std::size_t bytes, Pages pages) {
  if (bytes <= bytes_) return;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* data = data_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0)
                                : mremap(data_, bytes_, bytes, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) throw std::bad_alloc();
  // Only advice; a kernel without huge pages declines it.
  constexpr std::size_t kWorthHugePages = 8 << 20;
  madvise(data, bytes, pages == Pages::kDense && bytes >= kWorthHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  data_ = data;
  bytes_ = bytes;
}

}  // namespace heapcensus
