#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "base/failure.h"
#include "heapcensus/output.h"
#include "output/safe_open.h"
#include "output/spare_file.h"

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

class ReplacingOutput final : public Output {
 public:
  ReplacingOutput(const std::string& path, unsigned mode) : path_(path), file_(path, mode, true) {}

  Status Write(std::string_view bytes) override {
    return StreamOutput(file_.descriptor(), path_).Write(bytes);
  }
  Status Finish() override {
    return Guarded([&] { file_.PutInPlace(); });
  }

 private:
  std::string path_;
  SpareFile file_;
};

}  // namespace

Result<std::unique_ptr<Output>> OpenReplacingOutput(const std::string& path, unsigned mode) {
  return GuardedResult(
      [&]() -> std::unique_ptr<Output> { return std::make_unique<ReplacingOutput>(path, mode); });
}

Result<std::unique_ptr<Output>> OpenFileOutput(const std::string& path, unsigned mode) {
  return GuardedResult([&]() -> std::unique_ptr<Output> { return std::make_unique<FileOutput>(path, mode); });
}

}  // namespace heapcensus
