#pragma once

#include <sys/types.h>

#include <list>
#include <mutex>

#include "control/connection.h"

namespace heapcensus {

/// Serves the control socket and the command line's channels on one thread, which never waits for a client.
class ControlServer {
 public:
  static constexpr std::size_t kMaxClients = 32;

  /// `handler` runs on the server's thread, so it passes slow work on. It may throw.
  /// `cancellation` cancels every request.
  ControlServer(RequestHandler handler, const Cancellation& cancellation)
      : handler_(std::move(handler)), cancellation_(cancellation) {}

  // Any thread may call these. They throw a Failure.

  /// Takes the place of the socket so far; an empty path only closes that. Clients stay connected.
  void Listen(const std::string& path);
  /// Listens for the command line, at an abstract socket with a random name, for good.
  void StandBy();

  /// Connects to a client that listens at `path`.
  void Call(const std::string& path);
  std::string path() const;

  /// Waits for something to do, and does it.
  void ServeOnce(Millis longest);

 private:
  struct Listener {
    std::string path;
    Descriptor socket;
    Descriptor marker;
    ino_t inode = 0;
  };

  void Admit(Descriptor socket, Trigger trigger);

  RequestHandler handler_;
  const Cancellation& cancellation_;
  std::shared_ptr<const Doorbell> bell_ = std::make_shared<Doorbell>();
  mutable std::mutex mutex_;
  std::shared_ptr<const Listener> listener_;
  std::shared_ptr<const Listener> standby_;
  std::vector<Descriptor> called_;
  std::list<Connection> clients_;  // The server's thread alone uses these.
};

}  // namespace heapcensus
