#include "control/server.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>
#include <random>

#include "control/protocol.h"
#include "control/unix_socket.h"

namespace heapcensus {
namespace {

bool IsTrusted(const Descriptor& socket) {
  const std::optional<ucred> peer = PeerOf(socket);
  return peer && (peer->uid == geteuid() || peer->uid == 0);
}

void TurnAway(const Descriptor& socket, std::string_view why) {
  const std::string line = fmt::format("error {}: {}\n", static_cast<int>(StatusCode::kUnavailable), why);
  send(socket.get(), line.data(), line.size(),
       MSG_DONTWAIT | MSG_NOSIGNAL);  // A courtesy; it is closed anyway.
}

ino_t InodeAt(const std::string& path) {
  struct stat file {};
  return lstat(path.c_str(), &file) == 0 ? file.st_ino : 0;
}

/// Without one, the command line only has to be given the socket's path.
Descriptor MarkerFor(std::string_view kind, const std::string& path) {
#ifdef SYS_memfd_create
  constexpr unsigned kCloseOnExec = 1;
  const std::string name = std::string(kind) + path;
  return Descriptor(static_cast<int>(syscall(SYS_memfd_create, name.c_str(), kCloseOnExec)));
#else
  return {};
#endif
}

}  // namespace

void ControlServer::Listen(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const std::string absolute = path.empty() ? path : std::filesystem::absolute(path).string();
  const bool intact = listener_ && InodeAt(listener_->path) == listener_->inode;
  if (intact && listener_->path == absolute) return;
  std::shared_ptr<const Listener> next;
  if (!path.empty()) {
    next = std::make_shared<Listener>(
        Listener{absolute, ListenAt(path), MarkerFor(kSocketMarker, absolute), InodeAt(absolute)});
  }
  if (intact) unlink(listener_->path.c_str());  // If that fails, the next listener clears it away.
  listener_ = next;
  bell_->Ring();
}

void ControlServer::StandBy() {
  // Containers of one pod share these names, and may all have the same pid.
  const std::string name = fmt::format("heapcensus-{}-{:x}", getpid(), std::random_device()());
  const std::lock_guard lock(mutex_);
  if (!standby_)
    standby_ =
        std::make_shared<Listener>(Listener{name, ListenAbstract(name), MarkerFor(kStandbyMarker, name)});
  bell_->Ring();
}

void ControlServer::Call(const std::string& path) {
  Descriptor socket = ConnectTo(path);
  if (!socket.valid())
    throw Failure(StatusCode::kIoError, "cannot connect to {}: {}", path, ErrnoText(errno));
  if (!IsTrusted(socket)) throw Failure(StatusCode::kIoError, "another user listens at {}", path);
  const std::lock_guard lock(mutex_);
  called_.push_back(std::move(socket));
  bell_->Ring();
}

std::string ControlServer::path() const {
  const std::lock_guard lock(mutex_);
  return listener_ ? listener_->path : "";
}

void ControlServer::Admit(Descriptor socket, Trigger trigger) {
  if (!IsTrusted(socket)) return TurnAway(socket, "only the JVM's user and root may use this socket");
  if (clients_.size() >= kMaxClients) {
    const auto idlest =
        std::min_element(clients_.begin(), clients_.end(), [](const Connection& a, const Connection& b) {
          return std::pair(a.is_waiting_for_us(), a.last_active()) <
                 std::pair(b.is_waiting_for_us(), b.last_active());
        });
    if (idlest->is_waiting_for_us())
      return TurnAway(socket, "too many requests are waiting; try again later");
    clients_.erase(idlest);
  }
  clients_.emplace_back(std::move(socket), trigger, bell_, &cancellation_);
}

void ControlServer::ServeOnce(Millis longest) {
  std::unique_lock lock(mutex_);
  const std::array listeners{std::pair(listener_, Trigger::kSocket), std::pair(standby_, Trigger::kAttach)};
  std::vector<Descriptor> called = std::exchange(called_, {});
  lock.unlock();
  for (Descriptor& socket : called) Admit(std::move(socket), Trigger::kAttach);

  std::vector<pollfd> watched{{bell_->descriptor(), POLLIN, 0}};
  for (const auto& [listener, trigger] : listeners)
    watched.push_back({listener ? listener->socket.get() : -1, POLLIN, 0});
  for (const Connection& client : clients_) watched.push_back(client.Interest());
  if (poll(watched.data(), watched.size(), static_cast<int>(longest.count())) < 0 && errno != EINTR) {
    throw Failure(StatusCode::kUnavailable, "the control socket cannot wait: {}", ErrnoText(errno));
  }
  bell_->Wait(Millis::zero());

  std::size_t at = 1 + listeners.size();
  for (auto it = clients_.begin(); it != clients_.end();) {
    it = it->Advance(watched[at++].revents, handler_) ? std::next(it) : clients_.erase(it);
  }
  at = 1;
  for (const auto& [listener, trigger] : listeners) {
    if (watched[at++].revents == 0) continue;
    if (Descriptor socket = AcceptFrom(listener->socket); socket.valid()) {
      Admit(std::move(socket), trigger);
    } else {
      poll(nullptr, 0, 50);  // Out of descriptors, the listener would stay ready and this thread would spin.
    }
  }
}

}  // namespace heapcensus
