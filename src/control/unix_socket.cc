#include "control/unix_socket.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/failure.h"

namespace heapcensus {
namespace {

constexpr int kFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr int kBacklog = 64;

/// With room for one descriptor. The kernel closes any more that a client sends.
struct Message {
  Message(char* bytes, std::size_t size)
      : data{bytes, size} {  // NOLINT(readability-non-const-parameter): it is received into.
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }
  Message(Message&&) = delete;

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

sockaddr_un AddressOf(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path) {
    throw Failure(StatusCode::kIoError, "the socket path {} is over {} bytes long; choose a shorter one",
                  path, sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  return address;
}

[[noreturn]] void CannotListen(const std::string& path, std::string_view why) {
  throw Failure(StatusCode::kIoError, "cannot listen at {}: {}; point socket= elsewhere", path, why);
}

void RemoveIfStale(const std::string& path) {
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0) return;
  if (!S_ISSOCK(file.st_mode) || file.st_uid != geteuid()) CannotListen(path, "another file has that name");
  if (ConnectTo(path).valid() || errno != ECONNREFUSED) CannotListen(path, "another process listens there");
  if (unlink(path.c_str()) != 0) CannotListen(path, ErrnoText(errno));
}

}  // namespace

Descriptor ConnectTo(const std::string& path) {
  const sockaddr_un address = AddressOf(path);
  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | kFlags, 0));
  if (connection.valid() &&
      connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const int error = errno;
    connection.Close();
    errno = error;
  }
  return connection;
}

Descriptor ListenAbstract(const std::string& name) {
  const sockaddr_un address = AddressOf('\0' + name);
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | kFlags, 0));
  if (!listener.valid() ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), kBacklog) != 0) {
    throw Failure(StatusCode::kUnavailable, "cannot listen for the command line: {}", ErrnoText(errno));
  }
  return listener;
}

Descriptor ListenAt(const std::string& path) {
  const sockaddr_un address = AddressOf(path);
  RemoveIfStale(path);
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | kFlags, 0));
  // Linux gives the file the socket's own mode, so it is never open to others, even for a moment.
  if (!listener.valid() || fchmod(listener.get(), 0600) != 0 ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), kBacklog) != 0) {
    CannotListen(path, ErrnoText(errno));
  }
  // A sandbox's kernel may not. Through a descriptor, since the name may have become a link by now.
  const Descriptor made(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat file {};
  if (fstat(made.get(), &file) == 0 && S_ISSOCK(file.st_mode) && (file.st_mode & 0777) != 0600 &&
      chmod(fmt::format("/proc/self/fd/{}", made.get()).c_str(), 0600) != 0) {
    CannotListen(path, ErrnoText(errno));
  }
  return listener;
}

Descriptor AcceptFrom(const Descriptor& listener) {
  return Descriptor(accept4(listener.get(), nullptr, nullptr, kFlags));
}

std::optional<ucred> PeerOf(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

ssize_t SendWithDescriptor(const Descriptor& socket, std::string_view bytes, const Descriptor& passed) {
  Message message(const_cast<char*>(bytes.data()), bytes.size());
  cmsghdr& rights = *CMSG_FIRSTHDR(&message.header);
  rights.cmsg_len = CMSG_LEN(sizeof(int));
  rights.cmsg_level = SOL_SOCKET;
  rights.cmsg_type = SCM_RIGHTS;
  const int number = passed.get();
  std::memcpy(CMSG_DATA(&rights), &number, sizeof number);
  if (!passed.valid()) message.header.msg_controllen = 0;
  return sendmsg(socket.get(), &message.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t ReceiveWithDescriptor(const Descriptor& socket, std::span<char> buffer, Descriptor& passed) {
  Message message(buffer.data(), buffer.size());
  const ssize_t length = recvmsg(socket.get(), &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = length > 0 ? CMSG_FIRSTHDR(&message.header) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int))) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    passed = Descriptor(number);
  }
  return length;
}

}  // namespace heapcensus
