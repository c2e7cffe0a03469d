#pragma once

#include "agent/commands.h"

namespace heapcensus::agent {

// The agent's end of the control socket and of the command line's channel. These throw a Failure.

/// What answers a request.
using Service = std::vector<Report> (*)(JavaVM& vm, const Request& request, const std::string& text,
                                        const Caller& caller);

/// `pattern` may have `%p`; an empty one closes the socket.
void OpenSocket(JavaVM& vm, const std::string& pattern, Service service);
void CloseSocket();

/// Connects to the command line, and returns at once, which frees the JVM's attach listener.
void OpenChannel(JavaVM& vm, const std::string& path, Service service);

/// The reports in the format that the request asks for. The answer to a request that arms is always text or
/// JSON.
std::string FormatAnswer(const std::vector<Report>& reports, Format format);

}  // namespace heapcensus::agent
