#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "agent/requests/commands.h"
#include "control/server.h"
#include "jvmti/handles.h"

namespace heapcensus::agent {

/// The agent's end of the control socket and of the command line's channel. Its calls throw a Failure.
class Control {
 public:
  /// What answers a request, given also its text.
  using Service = std::function<std::vector<Report>(const Request&, const std::string&, const Caller&)>;

  Control(JavaVM& vm, AgentContext& context, Service service)
      : vm_(vm), context_(context), service_(std::move(service)) {}

  /// `pattern` may have `%p`; an empty one closes the socket.
  void OpenSocket(const std::string& pattern);
  void CloseSocket();

  /// Lets the command line in without an attach, unless the JVM's flags forbid attaching.
  void StandBy();

  /// Connects to the command line, and returns at once, which frees the JVM's attach listener.
  void OpenChannel(const std::string& path) { Server().Call(path); }

 private:
  ControlServer& Server();
  void Respond(const Request& request, Exchange& exchange);

  JavaVM& vm_;
  AgentContext& context_;
  Service service_;
  std::mutex starting_;
  std::atomic<ControlServer*> server_ = nullptr;
};

/// The reports in the format that the request asks for. The answer to a request that arms is always text or
/// JSON.
std::string FormatAnswer(const std::vector<Report>& reports, Format format);

}  // namespace heapcensus::agent
