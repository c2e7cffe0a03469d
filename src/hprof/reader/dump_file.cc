#include "hprof/reader/dump_file.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/address.h"
#include "base/failure.h"
#include "base/mapped_memory.h"

namespace heapcensus::hprof {

DumpFile::DumpFile(const std::vector<Descriptor>& files, std::string_view name) {
  std::uint64_t end = 0;
  for (const Descriptor& file : files) {
    const std::uint64_t begin = AlignUp(end, PageBytes());
    end = begin + static_cast<std::uint64_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0));
    bytes_.files.push_back({begin, end});
  }
  if (end == 0) throw Failure(StatusCode::kBadRequest, "{} is empty; give a heap dump", name);
  char* all =
      static_cast<char*>(mmap(nullptr, end, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (all == MAP_FAILED) throw std::bad_alloc();
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Stretch place = bytes_.files[i];
    if (place.begin == place.end || mmap(all + place.begin, place.end - place.begin, PROT_READ,
                                         MAP_PRIVATE | MAP_FIXED, files[i].get(), 0) != MAP_FAILED)
      continue;
    const int error = errno;
    munmap(all, end);
    throw Failure(StatusCode::kIoError, "cannot map {}: {}; copy it to a local disk", name, ErrnoText(error));
  }
  bytes_.all = {all, end};
}

DumpFile::~DumpFile() { munmap(const_cast<char*>(bytes_.all.data()), bytes_.all.size()); }

}  // namespace heapcensus::hprof
