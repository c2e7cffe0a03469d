#pragma once

#include <sys/socket.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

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

// These two return what send and recv do. A descriptor that is invalid is not sent.
ssize_t SendWithDescriptor(const Descriptor& socket, std::string_view bytes, const Descriptor& passed);
/// `passed` changes only if a descriptor came.
ssize_t ReceiveWithDescriptor(const Descriptor& socket, std::span<char> buffer, Descriptor& passed);

}  // namespace heapcensus
