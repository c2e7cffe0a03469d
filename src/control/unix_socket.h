#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "base/descriptor.h"

namespace heapcensus {

// Stream sockets that never block. Failures are thrown.

/// Invalid, with `errno` set, if nobody listens there or may be reached.
Descriptor ConnectTo(const std::string& path);

/// Only the owner may connect. Takes the place of a socket of ours that nobody listens on, and of nothing
/// else.
Descriptor ListenAt(const std::string& path);

/// With a name in Linux's abstract namespace, which needs no file and leaves none. Anybody may connect.
Descriptor ListenAbstract(const std::string& name);
inline Descriptor ConnectToAbstract(const std::string& name) { return ConnectTo('\0' + name); }

/// Invalid if nobody is waiting.
Descriptor AcceptFrom(const Descriptor& listener);

std::optional<ucred> PeerOf(const Descriptor& connection);

}  // namespace heapcensus
