#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "base/clock.h"
#include "base/failure.h"
#include "heapcensus/output.h"
#include "output/safe_open.h"

namespace heapcensus {
namespace {

class FileOutput final : public Output {
 public:
  FileOutput(const std::string& path, unsigned mode)
      : path_(path), opened_(OpenForAppend(path, mode)), stream_(opened_.file.get(), path) {}

  /// Takes an unfinished report back out, since half a line of JSON would spoil the next one too.
  ~FileOutput() override {
    const std::optional<off_t> size = Size();
    if (!size) return;
    // At any other size, someone else has written to the file or rotated it.
    const bool only_ours = start_ && *size == *start_ + static_cast<off_t>(stream_.written_bytes());
    const bool emptied = only_ours && ftruncate(opened_.file.get(), *start_) == 0 && *start_ == 0;
    if (opened_.created && (emptied || *size == 0) && StillHasItsName())
      unlinkat(opened_.folder.get(), opened_.name.c_str(), 0);
  }

  Status Write(std::string_view bytes) override {
    if (!start_) start_ = Size();
    return stream_.Write(bytes);
  }

  Status Finish() override {
    if (opened_.file.Close()) return Status::Ok();
    return Status::IoError(
        fmt::format("cannot finish {}: {}; point file= elsewhere", path_, ErrnoText(errno)));
  }

 private:
  /// Nothing once finished, and for pipes and devices.
  std::optional<off_t> Size() const {
    struct stat file {};
    if (fstat(opened_.file.get(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
    return file.st_size;
  }

  bool StillHasItsName() const {
    struct stat ours {};
    struct stat named {};
    return fstat(opened_.file.get(), &ours) == 0 &&
           fstatat(opened_.folder.get(), opened_.name.c_str(), &named, 0) == 0 && ours.st_ino == named.st_ino;
  }

  std::string path_;
  OpenedFile opened_;
  StreamOutput stream_;
  std::optional<off_t> start_;
};

/// Writes beside the file, under a name that a collector of `*.prom` files passes over.
class ReplacingOutput final : public Output {
 public:
  ReplacingOutput(const std::string& path, OpenedFile target, unsigned mode)
      : path_(path), target_(std::move(target)) {
    spare_name_ = fmt::format(".heapcensus-{}-{:x}.tmp", getpid(), Clock::now().time_since_epoch().count());
    spare_ = Descriptor(
        openat(target_.folder.get(), spare_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!spare_.valid()) {
      throw Failure(StatusCode::kIoError,
                    "cannot replace {}: {}; point file= at a folder that this process can write", path,
                    ErrnoText(errno));
    }
    fchmod(spare_.get(), mode);  // Undoes the umask. Where it fails, the file is no more open than asked.
  }

  ~ReplacingOutput() override {
    if (!spare_name_.empty()) unlinkat(target_.folder.get(), spare_name_.c_str(), 0);
  }

  Status Write(std::string_view bytes) override { return StreamOutput(spare_.get(), path_).Write(bytes); }

  Status Finish() override {
    const int folder = target_.folder.get();
    if (!spare_.Close() || renameat(folder, spare_name_.c_str(), folder, target_.name.c_str()) != 0) {
      return Status::IoError(
          fmt::format("cannot replace {}: {}; point file= elsewhere", path_, ErrnoText(errno)));
    }
    spare_name_.clear();
    return Status::Ok();
  }

 private:
  std::string path_;
  OpenedFile target_;
  std::string spare_name_;
  Descriptor spare_;
};

}  // namespace

Result<std::unique_ptr<Output>> OpenReplacingOutput(const std::string& path, unsigned mode) {
  return GuardedResult([&]() -> std::unique_ptr<Output> {
    OpenedFile target = Locate(path);
    struct stat file {};
    const bool exists = fstatat(target.folder.get(), target.name.c_str(), &file, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && !S_ISREG(file.st_mode)) return std::make_unique<FileOutput>(path, mode);
    return std::make_unique<ReplacingOutput>(path, std::move(target),
                                             exists && file.st_uid == geteuid() ? file.st_mode & 0777 : mode);
  });
}

Result<std::unique_ptr<Output>> OpenFileOutput(const std::string& path, unsigned mode) {
  return GuardedResult([&]() -> std::unique_ptr<Output> { return std::make_unique<FileOutput>(path, mode); });
}

}  // namespace heapcensus
