#include "dumps/dump_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "base/failure.h"
#include "base/text.h"
#include "hprof/format.h"

namespace heapcensus::dumps {
namespace {

using Unpacker = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

/// zlib passes a file that is not gzipped through as it is.
Unpacker Unpack(const Descriptor& file) { return {gzdopen(dup(file.get()), "rb"), gzclose}; }

std::uint64_t SizeOf(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)
             ? static_cast<std::uint64_t>(status.st_size)
             : 0;
}

[[noreturn]] void FailToUnpack(const std::string& path, const std::string& folder) {
  throw Failure(StatusCode::kIoError, "cannot unpack {} into {}: {}; set TMPDIR to a folder with room for it",
                path, folder, ErrnoText(errno));
}

Descriptor Unpacked(const std::string& path, const Descriptor& file, const Progress& progress) {
  std::error_code unknown;
  const std::string folder = std::filesystem::temp_directory_path(unknown);
  std::string name = folder + "/heapcensus-XXXXXX";
  Descriptor copy(mkostemp(name.data(), O_CLOEXEC));
  if (!copy.valid() || unlink(name.c_str()) != 0) FailToUnpack(path, folder);
  const Unpacker input = Unpack(file);
  if (!input) throw std::bad_alloc();
  const auto packed_bytes = static_cast<double>(std::max<std::uint64_t>(SizeOf(file), 1));
  std::string block(1 << 18, 0);
  off_t size = 0;
  for (int length = 0; (length = gzread(input.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;
       size += length) {
    const std::string_view bytes(block.data(), static_cast<std::size_t>(length));
    if (size == 0 && !bytes.starts_with(hprof::kMagic))
      throw Failure(StatusCode::kBadRequest, "{} is no heap dump: it does not start with '{}'", path,
                    hprof::kMagic);
    // A run of zeros becomes a hole, which takes no room.
    if (bytes.find_first_not_of('\0') != std::string_view::npos &&
        pwrite(copy.get(), bytes.data(), bytes.size(), size) != length)
      FailToUnpack(path, folder);
    progress("Unpacking", std::min(static_cast<double>(gzoffset(input.get())) / packed_bytes, 1.0));
  }
  // Where the packed data only ends early, the dump is read as one that was cut short.
  int error = Z_OK;
  const std::string_view cause = gzerror(input.get(), &error);
  if (error != Z_OK && error != Z_BUF_ERROR) {
    throw Failure(StatusCode::kBadRequest,
                  "{} is damaged near offset {}: its gzip data has an error ({}); copy it again", path,
                  Grouped(static_cast<std::uint64_t>(gzoffset(input.get()))),
                  Trim(cause.substr(cause.rfind(':') + 1)));
  }
  if (ftruncate(copy.get(), size) != 0) FailToUnpack(path, folder);
  return copy;
}

}  // namespace

bool IsDump(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const Unpacker input = SizeOf(file) == 0 ? Unpacker(nullptr, gzclose) : Unpack(file);
  std::string start(hprof::kMagic.size(), 0);
  return input && gzread(input.get(), start.data(), static_cast<unsigned>(start.size())) > 0 &&
         start == hprof::kMagic;
}

DumpFile::DumpFile(const std::string& path, const Progress& progress) {
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid())
    throw Failure(StatusCode::kIoError, "cannot read {}: {}; check the path", path, ErrnoText(errno));
  char first = 0;
  if (pread(file.get(), &first, 1, 0) != 1 || first == '\x1f') file = Unpacked(path, file, progress);
  const std::uint64_t size = SizeOf(file);
  if (size == 0) throw Failure(StatusCode::kBadRequest, "{} is empty; give a heap dump", path);
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED)
    throw Failure(StatusCode::kIoError, "cannot map {}: {}; copy it to a local disk", path, ErrnoText(errno));
  bytes_ = {static_cast<const char*>(data), size};
}

DumpFile::~DumpFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

}  // namespace heapcensus::dumps
