#include "cli/attach.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>

#include "base/text.h"
#include "cli/jvm_process.h"
#include "cli/workspace.h"
#include "control/unix_socket.h"
#include "system/proc_file.h"

namespace heapcensus::cli {
namespace {

constexpr std::chrono::seconds kStartPatience{3};
constexpr std::chrono::seconds kListenerPatience{10};

constexpr std::size_t kLongestArgument = 1024;
constexpr std::string_view kSocketRemedy =
    "start it with -agentpath:libheapcensus.so=socket=PATH, which heapcensus then uses";

/// Tells the JVM that a QUIT means "listen" and not "dump your threads".
class TriggerFile {
 public:
  TriggerFile(const JvmProcess& jvm, const Descriptor& tmp)
      : tmp_(tmp), name_(fmt::format(".attach_pid{}", jvm.own_pid)) {
    constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    file_ = Descriptor(openat(tmp.get(), name_.c_str(), kFlags | O_CREAT | O_EXCL, 0600));
    made_ = file_.valid();
    if (made_) return;
    // Another command may be attaching too, or have just finished.
    file_ = Descriptor(openat(tmp.get(), name_.c_str(), kFlags));
    struct stat file {};
    if (file_.valid() ? fstat(file_.get(), &file) == 0 && file.st_uid == jvm.uid : errno == ENOENT) return;
    throw Failure(kUnreachable, "cannot create /tmp/{} for JVM {}; remove that file if it is there", name_,
                  jvm.pid);
  }
  TriggerFile(TriggerFile&&) = delete;
  ~TriggerFile() {
    if (made_) unlinkat(tmp_.get(), name_.c_str(), 0);
  }

  /// True if this command alone may signal the JVM. A second QUIT would put a thread dump in its log.
  bool Claim() const {
    return (flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && !is_gone();
  }

  bool is_gone() const {
    struct stat file {};
    return fstat(file_.get(), &file) != 0 || file.st_nlink == 0;
  }

 private:
  const Descriptor& tmp_;
  std::string name_;
  Descriptor file_;
  bool made_ = false;
};

}  // namespace

Descriptor ConnectToJvm(const JvmProcess& jvm, const Descriptor& folder, const std::string& name) {
  // Through a descriptor, since a container could swap the name for a link to a socket of the host.
  const Descriptor file(openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat kind {};
  if (!file.valid() || fstat(file.get(), &kind) != 0 || !S_ISSOCK(kind.st_mode)) return {};
  Descriptor socket = ConnectTo(fmt::format("/proc/self/fd/{}", file.get()));
  const std::optional<ucred> peer = socket.valid() ? PeerOf(socket) : std::nullopt;
  return peer && peer->pid == jvm.pid ? std::move(socket) : Descriptor();
}

Descriptor Attach::Connect() const {
  for (;; waiting_.Tick(-1)) {
    errno = 0;
    Descriptor socket = ConnectToJvm(jvm_, tmp_, fmt::format(".java_pid{}", jvm_.own_pid));
    if (socket.valid() || errno != EAGAIN) return socket;  // With EAGAIN it listens, but its queue is full.
  }
}

Descriptor Attach::StartListener() {
  if (jvm_.jvm_library.find("libj9vm") != std::string::npos) {
    throw Failure(kUnreachable, "JVM {} is OpenJ9, whose attach protocol heapcensus does not speak; {}",
                  jvm_.pid, kSocketRemedy);
  }
  if (jvm_.Switch("DisableAttachMechanism") == true) {
    throw Failure(kUnreachable, "JVM {} runs with -XX:+DisableAttachMechanism; drop that flag, or {}",
                  jvm_.pid, kSocketRemedy);
  }
  // With -Xrs, the JVM listens from its start.
  const bool reduced = jvm_.HasFlag("-Xrs") || jvm_.Switch("ReduceSignalUsage") == true;
  for (const Clock::time_point start = Clock::now(); reduced || !jvm_.AnswersQuit(); waiting_.Tick(-1)) {
    if (Descriptor socket = Connect(); socket.valid()) return socket;
    if (Since(start) < kStartPatience) continue;
    if (reduced) {
      throw Failure(
          kUnreachable,
          "JVM {} runs with -Xrs and has lost its attach socket in /tmp, and the signal that asks for "
          "another would kill it; restart it, or {}",
          jvm_.pid, kSocketRemedy);
    }
    throw Failure(
        kUnreachable,
        "JVM {} does not catch QUIT, so it was sent none: it is still starting, or runs with -Xrs; try again "
        "once it is up",
        jvm_.pid);
  }
  std::optional<TriggerFile> trigger(std::in_place, jvm_, tmp_);
  while (true) {
    const bool claimed = trigger->Claim();
    if (Descriptor socket = Connect(); socket.valid()) return socket;
    if (claimed) break;
    waiting_.Tick(-1);
    if (trigger->is_gone()) trigger.emplace(jvm_, tmp_);
  }
  if (kill(jvm_.pid, SIGQUIT) != 0) {
    throw Failure(kUnreachable, "cannot signal JVM {}: {}; run heapcensus as its user", jvm_.pid,
                  ErrnoText(errno));
  }
  // A JVM in one full collection after another needs longer. Then Waiting gives up, at the timeout.
  const auto is_working = [&, before = jvm_.ProcessorTime()](Clock::time_point start) {
    return jvm_.ProcessorTime() - before > Since(start) / 4;
  };
  for (const Clock::time_point start = Clock::now(); Since(start) < kListenerPatience || is_working(start);) {
    if (Descriptor socket = Connect(); socket.valid()) return socket;
    waiting_.Tick(-1);
  }
  waiting_.ThrowIfJvmCannotAnswer();
  throw Failure(
      kUnreachable,
      "JVM {} did not open /tmp/.java_pid{} within {}. It may be frozen or out of memory, have attach "
      "disabled in an options file, or have lost that socket to a cleaner of /tmp; try again, or {}",
      jvm_.pid, jvm_.own_pid, ReadableTime(kListenerPatience), kSocketRemedy);
}

Attach::Loaded Attach::Load(const std::string& library, const std::string& options) {
  if (std::max(library.size(), options.size()) > kLongestArgument) {
    throw Failure(StatusCode::kBadRequest, "attach takes at most {} bytes; shorten the request",
                  Grouped(kLongestArgument));
  }
  Descriptor socket = Connect();
  if (!socket.valid()) socket = StartListener();
  const std::string answer =
      waiting_.Send(socket, fmt::format("1{0}load{0}{1}{0}true{0}{2}{0}", '\0', library, options))
          ? waiting_.ReadToEnd(socket)
          : "";
  if (answer.empty()) {
    waiting_.ExplainHangUp();
    throw Failure(kUnreachable, "JVM {} hung up: it admits only uid {} with gid {}; run heapcensus as those",
                  jvm_.pid, jvm_.uid, jvm_.gid);
  }
  if (answer.find("EnableDynamicAgentLoading") != std::string::npos) {
    throw Failure(kUnreachable, "JVM {} runs with -XX:-EnableDynamicAgentLoading; drop that flag, or {}",
                  jvm_.pid, kSocketRemedy);
  }
  // A status, then the agent's code: bare on JDK 8, and later after "return code: ".
  const std::vector<std::string_view> lines = Split(answer, '\n');
  const std::string_view result = lines.size() > 1 ? lines[1] : "";
  const auto code =
      LeadingNumber(result.starts_with("return code:") ? result.substr(result.find(':') + 1) : result);
  if (!lines.empty() && lines[0] == "0" && code) return {static_cast<int>(*code), ""};
  return {std::nullopt,
          fmt::format("{}", fmt::join(lines.begin() + (lines.empty() ? 0 : 1), lines.end(), " "))};
}

}  // namespace heapcensus::cli
