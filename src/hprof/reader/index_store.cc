#include "hprof/reader/index_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/address.h"
#include "base/mapped_memory.h"
#include "system/scratch_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heapcensus::hprof {
namespace {

// Raise it when a part's tables change.
constexpr int kIndexFormat = 1;

/// A part's file has its tables, each from the start of a page; then where each lies; then a Trailer.
struct Listing {
  std::uint64_t offset;
  std::uint64_t bytes;
};

struct Trailer {
  std::uint64_t tables;
  std::uint64_t checksum;
};

bool WriteAt(const Descriptor& file, const void* data, std::size_t bytes, std::uint64_t offset) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t length = pwrite(file.get(), static_cast<const char*>(data) + done, bytes - done,
                                  static_cast<off_t>(offset + done));
    if (length <= 0) return false;
    done += static_cast<std::size_t>(length);
  }
  return true;
}

bool ReadAt(const Descriptor& file, void* data, std::size_t bytes, std::uint64_t offset) {
  return pread(file.get(), data, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
}

}  // namespace

IndexPart::~IndexPart() {
  for (const Mapped& table : tables_) {
    if (table.data != nullptr) munmap(table.data, table.bytes);
  }
}

void* IndexPart::AddToFile(std::size_t bytes, const void* contents, std::uint64_t& offset) {
  if (!file_.valid() || !LeavesRoomOnDisk(file_, bytes)) return MAP_FAILED;
  {
    const std::lock_guard lock(mutex_);
    offset = std::exchange(end_, end_ + AlignUp(bytes, PageBytes()));
  }
  // A write to a mapped page for which the disk has no room would be a SIGBUS.
  const bool has_room = contents != nullptr ? WriteAt(file_, contents, bytes, offset)
                                            : fallocate(file_.get(), 0, static_cast<off_t>(offset),
                                                        static_cast<off_t>(bytes)) == 0;
  return has_room ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                         static_cast<off_t>(offset))
                  : MAP_FAILED;
}

void* IndexPart::Add(std::size_t number, std::size_t bytes, const void* contents) {
  Mapped table{nullptr, bytes};
  if (bytes > 0) table.data = AddToFile(bytes, contents, table.offset);
  const bool is_in_file = table.data != MAP_FAILED;
  if (!is_in_file) {
    table.data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table.data == MAP_FAILED) throw std::bad_alloc();
    if (contents != nullptr) std::memcpy(table.data, contents, bytes);
  }
  const std::lock_guard lock(mutex_);
  is_whole_ = is_whole_ && is_in_file;
  tables_.resize(std::max(tables_.size(), number + 1));
  return (tables_[number] = table).data;
}

std::uint64_t IndexPart::Checksum(const std::string& name, Supervisor& supervisor) const {
  constexpr std::uint64_t kPieceBytes = 16 << 20;
  std::vector<std::string_view> pieces{name};
  for (const Mapped& table : tables_) {
    for (std::uint64_t at = 0; at == 0 || at < table.bytes; at += kPieceBytes)
      pieces.emplace_back(static_cast<const char*>(table.data) + at, std::min(kPieceBytes, table.bytes - at));
  }
  std::vector<std::uint64_t> sums(pieces.size());
  ForEachJob(supervisor, pieces.size(), [&](std::size_t job, unsigned /*worker*/) {
    sums[job] = XXH3_64bits(pieces[job].data(), pieces[job].size());
  });
  return XXH3_64bits(sums.data(), sums.size() * sizeof sums[0]);
}

bool IndexPart::Seal(const std::string& name, Supervisor& supervisor) {
  if (!is_whole_) return false;
  std::vector<Listing> list;
  list.reserve(tables_.size());
  for (const Mapped& table : tables_) list.push_back({table.offset, table.bytes});
  const Trailer trailer{list.size(), Checksum(name, supervisor)};
  const std::size_t list_bytes = list.size() * sizeof(Listing);
  return WriteAt(file_, list.data(), list_bytes, end_) &&
         WriteAt(file_, &trailer, sizeof trailer, end_ + list_bytes);
}

bool IndexPart::Load(const std::string& name, Supervisor& supervisor) {
  constexpr std::uint64_t kMostTables = 1 << 16;
  struct stat status {};
  if (fstat(file_.get(), &status) != 0 || status.st_uid != geteuid()) return false;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  Trailer trailer{};
  if (!ReadAt(file_, &trailer, sizeof trailer, size - sizeof trailer) || trailer.tables > kMostTables)
    return false;
  std::vector<Listing> list(trailer.tables);
  const std::size_t list_bytes = list.size() * sizeof(Listing);
  if (!ReadAt(file_, list.data(), list_bytes, size - sizeof trailer - list_bytes)) return false;
  for (const auto& [offset, bytes] : list) {
    if (offset > size || bytes > size - offset) return false;
    void* data = bytes == 0
                     ? nullptr
                     : mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file_.get(), static_cast<off_t>(offset));
    if (data == MAP_FAILED) return false;
    tables_.push_back({data, bytes, offset});
  }
  return Checksum(name, supervisor) == trailer.checksum;
}

IndexStore::IndexStore(Place place) : place_(std::move(place)) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  if (place_.folder.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(place_.folder).parent_path(), ignored);
  mkdir(place_.folder.c_str(), 0700);
  if (access(place_.folder.c_str(), W_OK) == 0)
    folder_ = Descriptor(open(place_.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::string IndexStore::FileName(const std::string& name) const {
  const std::string key = fmt::format("{} {} {}", HEAPCENSUS_VERSION, kIndexFormat, place_.key);
  return fmt::format("{:016x}.{}", XXH3_64bits(key.data(), key.size()), name);
}

const IndexPart* IndexStore::Find(const std::string& name, Supervisor& supervisor) {
  if (parts_.contains(name)) return parts_[name].get();
  if (!lasts()) return nullptr;
  auto part = std::make_unique<IndexPart>(Descriptor(
      openat(folder_.get(), FileName(name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)));
  if (!part->Load(FileName(name), supervisor)) return nullptr;
  futimens(part->file_.get(), nullptr);  // What was used last goes last.
  return (parts_[name] = std::move(part)).get();
}

const IndexPart& IndexStore::Get(const std::string& name, Supervisor& supervisor,
                                 const std::function<void(IndexPart&)>& build) {
  if (const IndexPart* found = Find(name, supervisor)) return *found;
  Descriptor file(lasts() ? openat(folder_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1);
  const bool is_to_keep = file.valid();
  if (!is_to_keep && !place_.scratch_folder.empty()) file = OpenScratchFile(place_.scratch_folder);
  auto part = std::make_unique<IndexPart>(std::move(file));
  written_.push_back(part.get());
  try {
    build(*part);
    if (is_to_keep && part->Seal(FileName(name), supervisor)) Keep(name, *part);
  } catch (...) {
    std::erase(written_, part.get());
    throw;
  }
  return *(parts_[name] = std::move(part));
}

// Where another process is first, its part is as good as this one.
void IndexStore::Keep(const std::string& name, const IndexPart& part) const {
  if (part.end_ > place_.limit_bytes) return;
  unlinkat(folder_.get(), FileName(name).c_str(), 0);
  if (linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", part.file_.get()).c_str(), folder_.get(),
             FileName(name).c_str(), AT_SYMLINK_FOLLOW) == 0)
    Trim();
}

void IndexStore::Trim() const {
  namespace fs = std::filesystem;
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(place_.folder, gone)) {
    if (const std::uintmax_t bytes = entry.file_size(gone); !gone)
      files.emplace_back(entry.last_write_time(gone), bytes, entry.path());
  }
  std::ranges::sort(files, std::greater());
  std::uint64_t total = 0;
  for (const auto& [time, bytes, path] : files) {
    if ((total += bytes) > place_.limit_bytes) fs::remove(path, gone);
  }
}

void IndexStore::Flush() const {
  for (const IndexPart* part : written_) fdatasync(part->file_.get());
}

}  // namespace heapcensus::hprof
