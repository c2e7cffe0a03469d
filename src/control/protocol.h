#pragma once

#include <string_view>

namespace heapcensus {

// What the command line and the agent agree on. Either may be of a later release than the other.

/// Attach with this and a path, and the agent connects there and serves it as a control socket.
inline constexpr std::string_view kChannelOption = "channel=";
/// After this line, every answer on the connection is JSON lines.
inline constexpr std::string_view kReplyJson = "reply json";
// A client may pass a descriptor along with a `dump` request, as SCM_RIGHTS. The dump is then written to
// that.

/// An agent with a control socket holds an empty memory file of this name plus the socket's path, so that
/// /proc/PID/fd shows which socket is its own.
inline constexpr std::string_view kSocketMarker = "heapcensus-socket:";

/// The same for the abstract socket of an agent that was loaded at launch. It spares the command line the
/// JVM's attach listener, which cannot start in a heap that is full.
inline constexpr std::string_view kStandbyMarker = "heapcensus-standby:";

}  // namespace heapcensus
