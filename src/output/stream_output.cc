#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>

#include "base/descriptor.h"
#include "base/failure.h"
#include "base/text.h"
#include "heapcensus/output.h"

namespace heapcensus {
namespace {

/// Keeps the signals that a failed write raises from reaching the process.
class QuietWrites {
 public:
  QuietWrites() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGPIPE);
    sigaddset(&signals_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  QuietWrites(const QuietWrites&) = delete;
  ~QuietWrites() {
    const timespec no_wait{};
    sigtimedwait(&signals_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
};

std::string_view RemedyFor(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return "free some space, or point file= at another disk";
    case EFBIG:
      return "the file is at its size limit, so rotate it or point file= elsewhere";
    case EPIPE:
      return "its reader has gone, so point file= at a file";
    default:
      return "point file= elsewhere";
  }
}

}  // namespace

StreamOutput::StreamOutput(int descriptor, std::string name, std::chrono::milliseconds patience)
    : descriptor_(descriptor), name_(std::move(name)), patience_(patience) {}

Status StreamOutput::Write(std::string_view bytes) {
  const QuietWrites quiet;
  struct stat file {};
  const bool regular = fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode);
  // The descriptor is shared with the application, so it stays in blocking mode, and the application may fill
  // a pipe between our poll and our write. Opening the pipe again gives a descriptor with a mode of its own.
  const Descriptor own(S_ISFIFO(file.st_mode) ? open(fmt::format("/proc/self/fd/{}", descriptor_).c_str(),
                                                     O_WRONLY | O_NONBLOCK | O_CLOEXEC)
                                              : -1);
  const auto put = [&](std::string_view piece) {
    return S_ISSOCK(file.st_mode) ? send(descriptor_, piece.data(), piece.size(), MSG_DONTWAIT)
                                  : write(own.valid() ? own.get() : descriptor_, piece.data(), piece.size());
  };
  while (!bytes.empty()) {
    pollfd writable{descriptor_, POLLOUT, 0};
    const int ready =
        poll(&writable, 1, static_cast<int>(std::min<std::int64_t>(patience_.count(), INT_MAX)));
    if (ready == 0) {
      return Status::IoError(
          fmt::format("cannot write to {}: its reader took nothing for {}; point file= at a file", name_,
                      ReadableTime(patience_)));
    }
    std::string_view piece = regular ? bytes : bytes.substr(0, PIPE_BUF);
    // Whole lines keep the application's own output from landing inside one of ours.
    if (const std::size_t end = piece.rfind('\n'); piece.size() < bytes.size() && end != std::string::npos) {
      piece = piece.substr(0, end + 1);
    }
    const ssize_t written = ready < 0 ? -1 : put(piece);
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      written_bytes_ += static_cast<std::size_t>(written);
    } else if (const int error = errno; error != EINTR && error != EAGAIN) {
      return Status::IoError(
          fmt::format("cannot write to {}: {}; {}", name_, ErrnoText(error), RemedyFor(error)));
    }
  }
  return Status::Ok();
}

}  // namespace heapcensus
