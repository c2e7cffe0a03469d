#include "output/safe_open.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <climits>
#include <deque>

#include "base/failure.h"
#include "base/text.h"

namespace heapcensus {
namespace {

constexpr int kMaxLinks = 40;
constexpr int kAppend = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;

std::string Explain(int error) {
  switch (error) {
    case EACCES:
    case EPERM:
      return fmt::format("uid {} lacks permission; point file= at a folder that this user can write",
                         geteuid());
    case ENOENT:
      return "its folder does not exist where this process runs; create the folder or point file= elsewhere";
    case EISDIR:
      return "it is a folder; add a file name";
    case ENXIO:
      return "it is a pipe or socket that nobody reads; start the reader first or point file= at a file";
    default:
      return ErrnoText(error) + "; point file= elsewhere";
  }
}

class PathWalk {
 public:
  explicit PathWalk(const std::string& path) : path_(path) {}

  /// Without `mode`, stops before the file.
  OpenedFile Open(std::optional<unsigned> mode) {
    if (path_.ends_with('/')) Fail(EISDIR);
    folder_ = Checked(open(path_.starts_with('/') ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC));
    Prepend(path_);
    while (!names_.empty()) {
      const std::string name = names_.front();
      names_.pop_front();
      // Links in /proc, which /dev/stdout leads to, are the kernel's own and name no path.
      const int no_follow = InProc() ? 0 : O_NOFOLLOW;
      if (no_follow != 0 && FollowLink(name)) continue;
      if (names_.empty())
        return mode ? OpenLast(name, no_follow, *mode) : OpenedFile{{}, std::move(folder_), name};
      folder_ = Checked(openat(folder_.get(), name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC | no_follow));
    }
    Fail(EISDIR);
  }

 private:
  [[noreturn]] void Fail(std::string_view why) const {
    throw Failure(StatusCode::kIoError, "cannot open {}: {}", path_, why);
  }
  [[noreturn]] void Fail(int error) const { Fail(Explain(error)); }

  Descriptor Checked(int descriptor) const {
    if (descriptor < 0) Fail(errno);
    return Descriptor(descriptor);
  }

  struct stat Stat(const Descriptor& descriptor) const {
    struct stat status {};
    if (fstat(descriptor.get(), &status) != 0) Fail(errno);
    return status;
  }

  bool InProc() const {
    struct statfs system {};
    return fstatfs(folder_.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
  }

  void Prepend(std::string_view path) {
    const std::vector<std::string_view> names = Split(path, '/');
    for (auto it = names.rbegin(); it != names.rend(); ++it) names_.emplace_front(*it);
  }

  bool FollowLink(const std::string& name) {
    std::array<char, PATH_MAX> target{};
    const ssize_t length = readlinkat(folder_.get(), name.c_str(), target.data(), target.size());
    if (length <= 0) return false;
    if ((Stat(folder_).st_mode & S_IWOTH) != 0) {
      Fail(
          fmt::format("'{}' is a symbolic link in a world-writable folder, where anyone could have planted "
                      "it; remove it or give the real path",
                      name));
    }
    if (++links_ > kMaxLinks) Fail(ELOOP);
    if (target[0] == '/') folder_ = Checked(open("/", O_PATH | O_DIRECTORY | O_CLOEXEC));
    Prepend({target.data(), static_cast<std::size_t>(length)});
    return true;
  }

  OpenedFile OpenLast(const std::string& name, int no_follow, unsigned mode) {
    const int fresh = openat(folder_.get(), name.c_str(), kAppend | O_CREAT | O_EXCL, mode);
    if (fresh < 0 && errno != EEXIST) Fail(errno);
    Descriptor file = Checked(fresh >= 0 ? fresh : openat(folder_.get(), name.c_str(), kAppend | no_follow));
    if (fresh >= 0) {
      fchmod(fresh, mode);  // Undoes the umask. Where it fails, the file is no more open than asked.
    } else {
      RefuseIfPlanted(Stat(file));
    }
    return {std::move(file), std::move(folder_), name, fresh >= 0};
  }

  void RefuseIfPlanted(const struct stat& file) const {
    const mode_t folder = Stat(folder_).st_mode;
    if ((folder & S_IWOTH) == 0) return;
    const bool foreign = (folder & S_ISVTX) != 0 && file.st_uid != geteuid() && file.st_uid != 0;
    if (foreign || file.st_nlink > 1) {
      Fail(
          "it is a hard link or another user's file in a world-writable folder; remove it or choose "
          "another name");
    }
  }

  const std::string& path_;
  Descriptor folder_;
  std::deque<std::string> names_;
  int links_ = 0;
};

}  // namespace

OpenedFile OpenForAppend(const std::string& path, unsigned mode) { return PathWalk(path).Open(mode); }

OpenedFile Locate(const std::string& path) { return PathWalk(path).Open(std::nullopt); }

}  // namespace heapcensus
