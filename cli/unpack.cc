#include "cli/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <csignal>
#include <map>
#include <memory>

#include "base/failure.h"
#include "base/text.h"
#include "hprof/format.h"
#include "request/values.h"
#include "system/container.h"
#include "system/scratch_file.h"

namespace heapcensus::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kBlockBytes = 1 << 18;
constexpr char kPartStart = hprof::kSegment;
constexpr std::string_view kGzipStart = "\x1f\x8b";

std::string StartOf(const Descriptor& file) {
  std::string start(512, 0);
  start.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(file.get(), start.data(), start.size(), 0), 0)));
  return start;
}

/// What a file is that users take for a heap dump, and what to do. Empty if that is not known.
std::string_view WhatItIs(std::string_view start) {
  if (start.starts_with("\0\x12portable heap dump"sv) || start.starts_with("// Version: "))
    return "a heap dump of OpenJ9's (PHD), and heapcensus reads only HotSpot's HPROF; open it in Eclipse MAT "
           "with the DTFJ plug-in";
  if (start.starts_with("\177ELF") && start.size() > 17 && (start[16] == 4 || start[17] == 4))
    return "a core file; make a heap dump of it with: jhsdb jmap --binaryheap --dumpfile heap.hprof --exe "
           "PATH/bin/java --core FILE";
  if (start.starts_with("FLR\0"sv))
    return "a flight recording, which has no objects; open it in JDK Mission Control";
  if (start.starts_with("BZh") || start.starts_with("7z\xbc\xaf") || start.starts_with("Rar!"))
    return "packed with bzip2, 7-Zip or RAR; unpack it first, since heapcensus reads only zip, tar, gzip, "
           "zstd and xz";
  if (start.starts_with("{\"")) return "JSON; for a saved report, use render or diff on the unpacked file";
  return "";
}

/// The dump's name and the part's number, for a name such as `heap.hprof.p0`.
std::optional<std::pair<std::string, std::uint32_t>> AsPart(const std::string& name) {
  const std::size_t dot = name.rfind(".p");
  const std::optional<std::uint32_t> number =
      dot == std::string::npos ? std::nullopt : ParseInteger(name.substr(dot + 2), 9999);
  return number ? std::optional(std::pair(name.substr(0, dot), *number)) : std::nullopt;
}

/// Reads bytes through libarchive, which takes off any compression. It passes no exception on, so one from
/// `source` waits until libarchive has returned.
class Unpacker {
 public:
  using Source = std::function<std::string_view()>;

  /// A zip file's own list of members is at its end, so a `seekable` file is read as such.
  Unpacker(const std::string& name, bool opens_archives, Source source, int seekable = -1)
      : name_(name), source_(std::move(source)) {
    if (!archive_) throw std::bad_alloc();
    for (auto* const support :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_format_raw, archive_read_support_format_empty})
      Check(support(archive_.get()));
    if (opens_archives)
      Check(std::min(archive_read_support_format_zip(archive_.get()),
                     archive_read_support_format_tar(archive_.get())));
    Check(seekable >= 0 ? archive_read_open_fd(archive_.get(), seekable, kBlockBytes)
                        : archive_read_open(archive_.get(), this, nullptr, Feed, nullptr));
  }

  /// Moves on to the next file, and gives its name: empty if this is no archive. Nothing at the end.
  std::optional<std::string> NextFile() {
    for (archive_entry* entry = nullptr; !is_cut_;) {
      const int code = archive_read_next_header(archive_.get(), &entry);
      if (code == ARCHIVE_EOF || !Check(code)) break;
      if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) return "";
      const char* path = archive_entry_pathname(entry);
      if (archive_entry_filetype(entry) == AE_IFREG)
        return path != nullptr && *path != 0 ? path : "(no name)";
    }
    return std::nullopt;
  }

  /// Empty at the end of that file.
  std::string_view Read() {
    const la_ssize_t length = is_cut_ ? 0 : archive_read_data(archive_.get(), block_.data(), block_.size());
    // For data, even a warning means that it is wrong: a zip file's checksum is one.
    Check(length < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    return {block_.data(), static_cast<std::size_t>(std::max<la_ssize_t>(length, 0))};
  }

 private:
  static la_ssize_t Feed(archive* /*reader*/, void* given, const void** data) {
    auto& self = *static_cast<Unpacker*>(given);
    std::string_view bytes;
    self.failure_ = Guarded([&] { bytes = self.source_(); });
    *data = bytes.data();
    return self.failure_.ok() ? static_cast<la_ssize_t>(bytes.size()) : -1;
  }

  /// False where the data only ends early. A dump is then read as one that was cut short.
  bool Check(int code) {
    ThrowIfFailed(failure_);
    if (code >= ARCHIVE_WARN) return true;
    const char* error = archive_error_string(archive_.get());
    const std::string cause = error != nullptr ? error : "it cannot be unpacked";
    is_cut_ = error == nullptr || Lowercase(cause).find("truncated") != std::string::npos ||
              cause.ends_with(fmt::format("failed ({})", Z_BUF_ERROR)) ||
              cause.starts_with("Lzma library error:  No progress");
    if (is_cut_) return false;
    const bool is_encrypted = archive_read_has_encrypted_entries(archive_.get()) > 0;
    throw Failure(StatusCode::kBadRequest, "{} is {} ({}); {}", name_, is_encrypted ? "encrypted" : "damaged",
                  Trim(cause), is_encrypted ? "unpack it first" : "copy it again");
  }

  std::string name_;
  Source source_;
  Status failure_;
  bool is_cut_ = false;
  std::string block_ = std::string(kBlockBytes, 0);
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

/// Finds the dumps and their parts in one file.
class Extraction {
 public:
  /// `is_part` says that the file is a part of a dump itself.
  Extraction(const Descriptor& file, const std::string& name, const std::string& member, bool is_part,
             const hprof::Progress& progress)
      : file_(file), name_(name), member_(member), progress_(progress) {
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    struct stat status {};
    size_ = fstat(file.get(), &status) == 0 ? static_cast<double>(status.st_size) : 0;
    // libarchive does not check the sums in gzip. zlib does, and passes all else through.
    const bool is_streamed = !S_ISREG(status.st_mode) || StartOf(file).starts_with(kGzipStart);
    if (is_streamed) gzip_.reset(gzdopen(dup(file.get()), "rb"));
    Unpacker outer(
        name, true, [&] { return ReadGzip(); }, is_streamed ? -1 : file.get());
    while (const std::optional<std::string> path = outer.NextFile()) {
      if (path->empty()) {
        Take(outer, is_part ? ".p0" : "");
        continue;
      }
      is_archive_ = true;
      Unpacker inner(fmt::format("{} in {}", *path, name), false, [&] { return outer.Read(); });
      if (inner.NextFile()) Take(inner, *path);
    }
    while (is_streamed && !files_.empty() && !ReadGzip().empty()) {
    }  // Up to the last sum.
  }

  std::vector<Descriptor> Files() && {
    if (files_.empty() || (dumps_.size() > 1 && member_.empty()) || (is_archive_ && chosen_.empty()))
      Refuse();
    std::vector<Descriptor> files;
    for (auto& [key, file] : files_) {
      if (key.first == chosen_) files.push_back(std::move(file));
    }
    return files;
  }

 private:
  std::string_view ReadGzip() {
    if (!gzip_) throw std::bad_alloc();
    const int length = gzread(gzip_.get(), block_.data(), static_cast<unsigned>(block_.size()));
    int error = Z_OK;
    const std::string_view cause = gzerror(gzip_.get(), &error);
    if (error != Z_OK && error != Z_BUF_ERROR)
      throw Failure(StatusCode::kBadRequest,
                    "{} is damaged near offset {}: its gzip data has an error ({}); copy it again", name_,
                    Grouped(static_cast<std::uint64_t>(gzoffset(gzip_.get()))),
                    Trim(cause.substr(cause.rfind(':') + 1)));
    return {block_.data(), static_cast<std::size_t>(std::max(length, 0))};
  }

  bool IsWanted(const std::string& path) const {
    return member_.empty() || !is_archive_ || path == member_ || path.ends_with('/' + member_);
  }

  void Take(Unpacker& input, const std::string& path) {
    const std::string_view start = input.Read();
    if (start.starts_with(hprof::kMagic)) {
      dumps_.push_back(path);
      if (!IsWanted(path) || (!chosen_.empty() && path != member_)) return;
      files_[{chosen_ = path, 0}] = Copy(input, start);
    } else if (const auto part = AsPart(path);
               part && IsWanted(part->first) && start.starts_with(kPartStart)) {
      files_[{part->first, part->second + 1}] = Copy(input, start);
    } else if (other_.empty() && !WhatItIs(start).empty() && !(is_archive_ && start[0] == '{')) {
      other_ = fmt::format("{}{}{} is {}", path, path.empty() ? "" : " in ", name_, WhatItIs(start));
    }
    is_empty_ = is_empty_ && start.empty();
  }

  Descriptor Copy(Unpacker& input, std::string_view bytes) {
    const std::string folder = TemporaryFolder();
    const auto fail = [&](std::string_view cause) {
      return Failure(StatusCode::kIoError,
                     "cannot unpack {} into {}: {}; set TMPDIR to a folder with room for it", name_, folder,
                     cause);
    };
    Descriptor copy = OpenScratchFile(folder);
    if (!copy.valid()) throw fail(ErrnoText(errno));
    off_t size = 0;
    for (off_t flushed = 0; !bytes.empty(); size += std::ssize(bytes), bytes = input.Read()) {
      if (!LeavesRoomOnDisk(copy, bytes.size()))
        throw fail(fmt::format("after {}, it would be nearly full",
                               ReadableBytes(static_cast<std::uint64_t>(size))));
      if (size >> 40 != 0)
        throw Failure(StatusCode::kOverBudget, "{} unpacks to over 1 TiB, which is the limit", name_);
      // A run of zeros becomes a hole, which takes no room.
      errno = ENOSPC;
      if (bytes.find_first_not_of('\0') != std::string_view::npos &&
          pwrite(copy.get(), bytes.data(), bytes.size(), size) != std::ssize(bytes))
        throw fail(ErrnoText(errno));
      // Dirty pages count against a container's limit.
      if (is_in_container_ && size - flushed > 8 << 20) fdatasync(copy.get()), flushed = size;
      progress_("Unpacking",
                size_ == 0 ? 0 : std::min(static_cast<double>(lseek(file_.get(), 0, SEEK_CUR)) / size_, 1.0));
    }
    if (ftruncate(copy.get(), size) != 0) throw fail(ErrnoText(errno));
    return copy;
  }

  [[noreturn]] void Refuse() const {
    constexpr StatusCode kBad = StatusCode::kBadRequest;
    if (!dumps_.empty())
      throw Failure(kBad, "{} {}; choose with --member among: {}", name_,
                    member_.empty() ? "holds " + Counted(dumps_.size(), "dump", "dumps")
                                    : "has no dump named " + member_,
                    fmt::join(dumps_, ", "));
    if (!other_.empty()) throw Failure(kBad, "{}", other_);
    if (is_archive_)
      throw Failure(kBad,
                    "{} is an archive with no heap dump in it; if it has another archive, unpack that first",
                    name_);
    if (is_empty_)
      throw Failure(kBad, "{} is empty, or ends before its first contents; give a heap dump", name_);
    if (const auto part = AsPart(name_))
      throw Failure(kBad, "{} is a part of a dump; give {}, and its parts are read with it", name_,
                    part->first);
    throw Failure(kBad, "{} is no heap dump: it does not start with '{}'. For a running JVM, give its pid",
                  name_, hprof::kMagic);
  }

  const Descriptor& file_;
  const std::string& name_;
  const std::string& member_;
  const hprof::Progress& progress_;
  double size_ = 0;
  bool is_in_container_ = Container().LimitBytes().has_value();
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip_{nullptr, gzclose};
  std::string block_ = std::string(kBlockBytes, 0);
  bool is_archive_ = false;
  bool is_empty_ = true;
  std::vector<std::string> dumps_;
  std::string chosen_;
  std::string other_;                                                  // What the first file is that is none.
  std::map<std::pair<std::string, std::uint32_t>, Descriptor> files_;  // By the dump, and by the part from 1.
};

}  // namespace

bool StartsLikeDump(const Descriptor& file) {
  const std::string start = StartOf(file);
  return std::ranges::any_of(
             std::array{hprof::kMagic, kGzipStart, "PK\3\4"sv, "\x28\xb5\x2f\xfd"sv, "\3757zXZ"sv},
             [&](std::string_view each) { return start.starts_with(each); }) ||
         (start.size() > 262 && start.substr(257, 5) == "ustar");
}

std::vector<Descriptor> UnpackDump(Descriptor file, const std::string& name, const std::string& member,
                                   const hprof::Progress& progress) {
  std::vector<Descriptor> files;
  if (StartOf(file).starts_with(hprof::kMagic)) {
    files.push_back(std::move(file));
  } else {
    files = Extraction(file, name, member, false, progress).Files();
  }
  // A JVM joins its parts in order and removes each, so the first that is left need not be .p0.
  for (std::uint32_t number = 0; number < 256; ++number) {
    const std::string path = fmt::format("{}.p{}", name, number);
    Descriptor part(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (const std::string start = StartOf(part); start.starts_with(kPartStart)) {
      files.push_back(std::move(part));
    } else if (start.starts_with(kGzipStart)) {
      files.push_back(std::move(Extraction(part, path, "", true, progress).Files().at(0)));
    }
  }
  return files;
}

}  // namespace heapcensus::cli
