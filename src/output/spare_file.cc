#include "output/spare_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/clock.h"
#include "base/failure.h"

namespace heapcensus {

SpareFile::SpareFile(std::string path, unsigned mode, bool keeps_mode)
    : path_(std::move(path)), target_(Locate(path_)) {
  struct stat present {};
  const bool exists = fstatat(target_.folder.get(), target_.name.c_str(), &present, AT_SYMLINK_NOFOLLOW) == 0;
  if (exists && !S_ISREG(present.st_mode)) {
    file_ = OpenForAppend(path_, mode).file;
    return;
  }
  if (exists && keeps_mode && present.st_uid == geteuid()) mode = present.st_mode & 0777;
  const std::string name =
      fmt::format(".heapcensus-{}-{:x}.tmp", getpid(), Clock::now().time_since_epoch().count());
  file_ =
      Descriptor(openat(target_.folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file_.valid()) {
    throw Failure(StatusCode::kIoError,
                  "cannot replace {}: {}; point file= at a folder that this process can write", path_,
                  ErrnoText(errno));
  }
  spare_name_ = name;
  fchmod(file_.get(), mode);  // Undoes the umask. Where it fails, the file is no more open than asked.
}

SpareFile::~SpareFile() {
  if (!spare_name_.empty()) unlinkat(target_.folder.get(), spare_name_.c_str(), 0);
}

void SpareFile::PutInPlace() {
  const int folder = target_.folder.get();
  if (!file_.Close() ||
      (!spare_name_.empty() && renameat(folder, spare_name_.c_str(), folder, target_.name.c_str()) != 0)) {
    throw Failure(StatusCode::kIoError, "cannot replace {}: {}; point file= elsewhere", path_,
                  ErrnoText(errno));
  }
  spare_name_.clear();
}

}  // namespace heapcensus
