#include "cli/workspace.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <array>
#include <random>

#include "base/text.h"
#include "cli/jvm_process.h"
#include "heapcensus/output.h"

namespace heapcensus::cli {
namespace {

constexpr int kFolder = O_PATH | O_DIRECTORY | O_CLOEXEC;

/// openat2 with RESOLVE_IN_ROOT, from Linux 5.6. The headers of an old libc lack it.
Descriptor OpenInRoot(const Descriptor& root, const std::string& path) {
  constexpr long kOpenat2 = 437;
  constexpr std::uint64_t kInRootAndNoMagicLinks = 0x10 | 0x02;
  const std::array<std::uint64_t, 3> how{kFolder, 0, kInRootAndNoMagicLinks};
  return Descriptor(static_cast<int>(syscall(kOpenat2, root.get(), path.c_str(), how.data(), sizeof how)));
}

}  // namespace

AsJvmUser::AsJvmUser(const JvmProcess& jvm) {
  if (uid_ != 0) return;
  groups_.resize(static_cast<std::size_t>(std::max(getgroups(0, nullptr), 0)));
  // A user namespace may forbid the change; its groups then mean nothing outside.
  if (getgroups(static_cast<int>(groups_.size()), groups_.data()) <= 0 || setgroups(0, nullptr) != 0)
    groups_.clear();
  if (setegid(jvm.gid) != 0 || seteuid(jvm.uid) != 0) {
    throw Failure(kUnreachable, "cannot act as uid {} ({}); run heapcensus as that user", jvm.uid,
                  ErrnoText(errno));
  }
}

AsJvmUser::~AsJvmUser() {
  // The report must not be written with another's rights.
  if (uid_ != 0) return;
  if (seteuid(uid_) != 0 || setegid(gid_) != 0 ||
      (!groups_.empty() && setgroups(groups_.size(), groups_.data()) != 0)) {
    _exit(static_cast<int>(StatusCode::kInternal));
  }
}

Descriptor OpenFolderOf(const JvmProcess& jvm, const std::string& path) {
  return OpenFolderBelow(Descriptor(open(jvm.ProcPath("root").c_str(), kFolder)), path);
}

Descriptor OpenFolderBelow(const Descriptor& root, const std::string& path) {
  Descriptor folder(fcntl(root.get(), F_DUPFD_CLOEXEC, 0));
  if (!folder.valid()) return folder;
  if (Descriptor found = OpenInRoot(folder, path); found.valid()) return found;
  for (const std::string_view name : Split(path, '/')) {
    if (name == "..") return {};
    folder = Descriptor(openat(folder.get(), std::string(name).c_str(), kFolder | O_NOFOLLOW));
    if (!folder.valid()) break;
  }
  return folder;
}

std::string PathThrough(const Descriptor& folder, std::string_view name) {
  return fmt::format("/proc/self/fd/{}/{}", folder.get(), name);
}

Workspace::Workspace(const JvmProcess& jvm, const Descriptor& tmp) : jvm_(jvm), tmp_(tmp) {
  std::random_device random;
  name_ = fmt::format(".heapcensus-{:08x}{:08x}", random(), random());
  if (mkdirat(tmp.get(), name_.c_str(), 0700) == 0)
    folder_ = Descriptor(openat(tmp.get(), name_.c_str(), kFolder | O_NOFOLLOW));
  if (!folder_.valid()) {
    throw Failure(kUnreachable,
                  "attaching needs to write in the /tmp of JVM {}, and cannot: {}; give it a writable /tmp, "
                  "or start it "
                  "with -agentpath:libheapcensus.so=socket=PATH",
                  jvm.pid, ErrnoText(errno));
  }
}

Workspace::~Workspace() {
  for (const std::string& file : files_) unlinkat(folder_.get(), file.c_str(), 0);
  unlinkat(tmp_.get(), name_.c_str(), AT_REMOVEDIR);
}

std::string Workspace::Ours(const std::string& name) {
  return PathThrough(folder_, files_.emplace_back(name));
}

std::string Workspace::Read(const std::string& name) const {
  constexpr off_t kLargest = 1 << 30;
  const Descriptor file(openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > kLargest) return "";
  std::string bytes(static_cast<std::size_t>(status.st_size), 0);
  return read(file.get(), bytes.data(), bytes.size()) == status.st_size ? bytes : "";
}

std::string Workspace::PlaceLibrary(const Descriptor& library) {
  struct statvfs mount {};
  if (statvfs(PathThrough(folder_, "").c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw Failure(
        kUnreachable,
        "JVM {} cannot read our library, and its /tmp is mounted noexec, so a copy there would not load; put "
        "heapcensus where that JVM can read it",
        jvm_.pid);
  }
  const std::string name = "libheapcensus.so";
  const Descriptor copy(open(Ours(name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500));
  std::array<char, 65536> buffer{};
  ssize_t length = 0;
  bool written = copy.valid();
  for (off_t at = 0; written && (length = pread(library.get(), buffer.data(), buffer.size(), at)) > 0;
       at += length) {
    written = StreamOutput(copy.get(), name).Write({buffer.data(), static_cast<std::size_t>(length)}).ok();
  }
  if (!written || length < 0) {
    throw Failure(kUnreachable, "cannot copy the library to the /tmp of JVM {}; free 3 MiB there", jvm_.pid);
  }
  return Theirs(name);
}

}  // namespace heapcensus::cli
