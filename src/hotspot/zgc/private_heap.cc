#include "hotspot/zgc/private_heap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/failure.h"
#include "base/mapped_memory.h"
#include "hotspot/library_image.h"
#include "hotspot/zgc/z_heap.h"
#include "system/mappings.h"
#include "system/proc_file.h"

namespace heapcensus::hotspot {
namespace {

using MapFunction = void* (*)(void*, std::size_t, int, int, int, off_t);

constexpr std::array kJdksForPrivateHeap{21, 22, 23, 24, 25, 26, 27};
MapFunction jvms_mmap = nullptr;

bool IsHeapFile(int descriptor) {
  std::array<char, 32> path{};
  std::array<char, 32> target{};
  static_cast<void>(std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", descriptor));
  return readlink(path.data(), target.data(), target.size() - 1) > 0 &&
         std::string_view(target.data()).starts_with("/memfd:java_heap");
}

void* MapPrivately(void* at, std::size_t bytes, int protection, int flags, int descriptor,
                   off_t offset) noexcept {
  if (flags != (MAP_FIXED | MAP_SHARED) || !IsHeapFile(descriptor))
    return jvms_mmap(at, bytes, protection, flags, descriptor, offset);
  // After a failure that part is shared as usual, and the helper will notice.
  if (jvms_mmap(at, bytes, protection, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
    return jvms_mmap(at, bytes, protection, flags, descriptor, offset);
  // The collector has reserved the memory in its file, which would now count twice. Both calls have been
  // rehearsed.
  fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, static_cast<off_t>(bytes));
  madvise(at, bytes, MADV_HUGEPAGE);
  return at;
}

bool CanPunchHoles() {
  const Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "heapcensus", 1)));
  const auto bytes = static_cast<off_t>(PageBytes());
  struct stat after {};
  return fallocate(file.get(), 0, 0, bytes) == 0 &&
         fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, bytes) == 0 &&
         fstat(file.get(), &after) == 0 && after.st_blocks == 0;
}

std::string_view ObstacleToPrivateHeap(const VmStructs& vm) {
  rlimit data{};
  if (!ZHeap::IsGenerational(vm))
    return "it is for generational ZGC only; other collectors need no such thing, and ZGC with one "
           "generation needs sharing";
  if (std::ranges::count(kJdksForPrivateHeap, vm.Jdk()) == 0) return "it has not been tried on this JDK";
  if (vm.IsOn("UseLargePages") && !vm.IsOn("UseTransparentHugePages"))
    return "the heap is in explicit huge pages";
  if (vm.Flag<Address>("AllocateHeapAt").value_or(0) != 0)
    return "the heap is in a file, by -XX:AllocateHeapAt";
  if (vm.IsOn("UseNUMA") && access("/sys/devices/system/node/node1", F_OK) == 0)
    return "the heap would lose its place on the NUMA nodes; -XX:-UseNUMA allows it";
  if (LeadingNumber(ReadKernelFile("/proc/sys/vm/overcommit_memory")) == 2U)
    return "vm.overcommit_memory is 2, so a private mapping could fail";
  if (getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY)
    return "the data segment has a limit (ulimit -d), so a private mapping could fail";
  return CanPunchHoles() ? "" : "this kernel cannot free a part of a file in memory";
}

}  // namespace

void MakeHeapPrivate(JavaVM& vm) {
  const auto refuse = [](std::string_view reason) {
    throw Failure(StatusCode::kUnavailable, "privateheap is off: {}", reason);
  };
  if (jvms_mmap != nullptr) return;
  if (const std::string_view obstacle = ObstacleToPrivateHeap(VmStructs(vm)); !obstacle.empty())
    refuse(obstacle);

  std::vector<Address> slots;
  const LibraryImage library(vm);
  library.ForEachImport([&](std::string_view name, Address slot) {
    if (name == "mmap" || name == "mmap64") slots.push_back(slot);
  });
  if (slots.empty()) refuse("the JVM does not call mmap by name");
  // A slot that is not bound yet leads into the library, whose loader would overwrite it at the first call.
  const Address before = Load(slots[0]);
  jvms_mmap = library.code().Contains(before) ? mmap : reinterpret_cast<MapFunction>(Pointer(before));
  const std::vector<Mapping> mappings = OwnMappings();
  for (const Address slot : slots) {
    void* page = Pointer(AlignDown(slot, PageBytes()));
    const bool is_writable = std::ranges::any_of(mappings, [&](const Mapping& each) {
      return each.is_writable && Range{each.begin, each.end}.Contains(slot);
    });
    if (!is_writable && mprotect(page, PageBytes(), PROT_READ | PROT_WRITE) != 0)
      refuse("the JVM's table of functions cannot be changed");
    Store(slot, &MapPrivately);
    if (!is_writable) mprotect(page, PageBytes(), PROT_READ);
  }
}

}  // namespace heapcensus::hotspot
