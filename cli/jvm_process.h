#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/failure.h"

namespace heapcensus::cli {

// The command's exit codes beyond the agent's own. They travel in a Failure, as a StatusCode can hold any
// int.
inline constexpr auto kUnreachable = static_cast<StatusCode>(7);
inline constexpr auto kInterrupted = static_cast<StatusCode>(130);

/// What /proc tells about a process. Reading it disturbs nothing.
struct JvmProcess {
  pid_t pid = 0;
  pid_t own_pid = 0;  ///< As it sees itself, in its pid namespace.
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  char state = 0;
  bool readable = false;  ///< Whether we may look into it. If not, `jvm_library` and `agents` are empty.
  std::string jvm_library;
  bool uses_musl = false;
  bool has_debugger = false;        ///< Its agent is loaded, whether or not a debugger is connected.
  std::string main;                 ///< Its main class or jar.
  std::vector<std::string> flags;   ///< The JVM's options, from its environment and its command line.
  std::vector<std::string> agents;  ///< The copies of our library that it has loaded.

  std::string ProcPath(std::string_view entry) const;
  /// Whether the last -XX:+flag or -XX:-flag turns it on; nothing if neither is given.
  std::optional<bool> Switch(std::string_view flag) const;
  bool HasFlag(std::string_view flag) const;
  /// Whether HotSpot is there to take a QUIT. Otherwise, the signal could end the process.
  bool AnswersQuit() const;
  /// What its agent has published under a marker of control/protocol.h, such as its socket's path.
  std::optional<std::string> Marked(std::string_view marker) const;
  bool SharesOurFiles() const;
  bool HasEnded() const;
  Millis ProcessorTime() const;
  bool IsOutOfDescriptors() const;
};

/// The processes that are, or look like, JVMs.
std::vector<JvmProcess> ListJvms();

/// By pid, main class or jar. Throws a Failure unless that is one HotSpot JVM that we may attach to.
JvmProcess FindJvm(const std::string& target);

}  // namespace heapcensus::cli
