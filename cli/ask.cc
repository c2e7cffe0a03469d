#include "cli/ask.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/text.h"
#include "cli/attach.h"
#include "cli/jvm_process.h"
#include "cli/workspace.h"
#include "control/protocol.h"
#include "control/unix_socket.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus::cli {
namespace {

namespace fs = std::filesystem;

std::vector<Report> ReportsIn(const std::string& answer) {
  if (!answer.ends_with('\n')) {
    throw Failure(
        kUnreachable,
        "the JVM hung up before it had answered; see whether it still runs, and its standard error");
  }
  std::vector<Report> reports;
  for (const std::string_view line : Split(answer, '\n')) {
    if (const std::optional<Status> failure = ParseJsonError(line)) ThrowIfFailed(*failure);
    if (line.starts_with("error ")) throw Failure(kUnreachable, "{}", Trim(line.substr(line.find(':') + 1)));
    reports.push_back(ParseReport(line));
  }
  return reports;
}

/// Closing the socket, as an interruption does, cancels the request.
std::vector<Report> Converse(const Descriptor& socket, const std::string& request, DumpReceiver* receiver,
                             Waiting& waiting) {
  // A refusal may be waiting to be read even where sending fails.
  if (waiting.Send(socket, fmt::format("{}\n{}\n", kReplyJson, request),
                   receiver != nullptr ? receiver->TakeWriteEnd() : Descriptor()))
    shutdown(socket.get(), SHUT_WR);
  if (receiver != nullptr) receiver->Receive(waiting);
  const std::string answer = waiting.ReadToEnd(socket);
  if (!answer.ends_with('\n')) waiting.ExplainHangUp();
  return ReportsIn(answer);
}

Millis TimeoutOf(const std::string& request) {
  const Result<Request> parsed = ParseRequest(request);
  return parsed.ok() ? parsed->timeout : Request().timeout;
}

std::string FindLibrary(const JvmProcess& jvm) {
  const char* name = jvm.uses_musl ? "libheapcensus-musl.so" : "libheapcensus.so";
  const char* given = std::getenv("HEAPCENSUS_LIBRARY");
  std::error_code error;
  const fs::path here = fs::read_symlink("/proc/self/exe", error).parent_path();
  const std::vector<fs::path> places = given != nullptr && *given != 0
                                           ? std::vector<fs::path>{given}
                                           : std::vector{here / name, here.parent_path() / "lib" / name};
  for (const fs::path& place : places) {
    if (const fs::path found = fs::canonical(place, error); !error) return found;
  }
  throw Failure(StatusCode::kIoError,
                "cannot find {}; keep it beside the command, or set HEAPCENSUS_LIBRARY to its path",
                places[0].string());
}

/// One attach: gets the agent loaded, and a channel to it.
class Visit {
 public:
  Visit(const JvmProcess& jvm, Waiting& waiting)
      : jvm_(jvm),
        waiting_(waiting),
        library_path_(FindLibrary(jvm)),
        library_(open(library_path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!library_.valid())
      throw Failure(StatusCode::kIoError, "cannot read {}: {}", library_path_, ErrnoText(errno));
    tmp_ = OpenFolderOf(jvm, "/tmp");
    if (!tmp_.valid()) {
      throw Failure(kUnreachable,
                    "attaching needs the /tmp of JVM {}, which cannot be opened: {}; give it one", jvm.pid,
                    ErrnoText(errno));
    }
    const Descriptor root = OpenFolderOf(jvm, "/");
    user_.emplace(jvm);
    sees_library_ = SeesLibrary(root);
    workspace_.emplace(jvm, tmp_);
  }

  std::vector<Report> Ask(const std::string& request, DumpReceiver* receiver) {
    const Descriptor listener = ListenAt(workspace_->Ours("channel"));
    const int code = LoadAgent(std::string(kChannelOption) + workspace_->Theirs("channel"));
    if (code != 0 && receiver != nullptr)
      throw Failure(StatusCode::kUnavailable,
                    "JVM {} has no room for the thread that would pass a dump on; have it write the file "
                    "itself, with jcmd and dump,file:PATH",
                    jvm_.pid);
    if (code != 0) return AskWithoutChannel(request);
    const Descriptor channel = AcceptFrom(listener);
    const std::optional<ucred> peer = channel.valid() ? PeerOf(channel) : std::nullopt;
    if (!peer || peer->pid != jvm_.pid)
      throw Failure(kUnreachable, "the agent in JVM {} did not call back; try again", jvm_.pid);
    workspace_.reset();  // Nothing is left behind now, even if we are killed.
    return Converse(channel, request, receiver, waiting_);
  }

 private:
  /// Whether the JVM's user finds the very same file under our path.
  bool SeesLibrary(const Descriptor& root) const {
    const fs::path path = library_path_;
    const Descriptor folder = OpenFolderBelow(root, path.parent_path());
    const Descriptor theirs(openat(folder.get(), path.filename().c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat a {};
    struct stat b {};
    if (fstat(theirs.get(), &a) != 0 || fstat(library_.get(), &b) != 0 || a.st_dev != b.st_dev ||
        a.st_ino != b.st_ino)
      return false;
    return Descriptor(
               openat(folder.get(), path.filename().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))
        .valid();
  }

  /// A copy that is loaded already comes first, even if its file is gone: another would be a second agent,
  /// which knows nothing of what the first has armed.
  int LoadAgent(const std::string& options) {
    std::vector<std::string> paths = jvm_.agents;
    if (sees_library_) paths.push_back(library_path_);
    paths.emplace_back();
    Attach::Loaded loaded;
    for (const std::string& path : paths) {
      agent_ = path.empty() ? workspace_->PlaceLibrary(library_) : path;
      loaded = attach_.Load(agent_, options);
      // The first release knows no channel, and calls it a bad request.
      if (loaded.code && loaded.code != static_cast<int>(StatusCode::kBadRequest)) return *loaded.code;
    }
    throw Failure(kUnreachable,
                  "JVM {} cannot load the library{}{}. It needs a 64-bit JVM on glibc or musl, and no "
                  "policy against loading from /tmp; otherwise install heapcensus where the JVM runs",
                  jvm_.pid, loaded.complaint.empty() ? "" : ": ", loaded.complaint);
  }

  /// Where the heap or the process has no room for a thread, the attach listener does the work.
  std::vector<Report> AskWithoutChannel(const std::string& request) {
    workspace_->Ours("report.json");
    const Result<Request> parsed = ParseRequest(request);
    const bool arms = parsed.ok() && NamesTrigger(*parsed);
    // The file is JSON, so a page's further sections must be asked for by name.
    const bool drawn = parsed.ok() && IsDrawn(FormatOf(*parsed)) && parsed->command == Command::kHistogram &&
                       !parsed->shallow;
    const std::string wanted = drawn ? "suspects" + request.substr(request.find(',')) : request;
    const int code =
        arms ? static_cast<int>(StatusCode::kUnavailable)
             : attach_.Load(agent_, wanted + ",format=json,file=" + workspace_->Theirs("report.json"))
                   .code.value_or(-1);
    if (code != 0) {
      throw Failure(StatusCodeOf(static_cast<std::uint64_t>(code)),
                    "the request failed in JVM {}, whose agent could open no channel to say why; see the "
                    "JVM's standard error",
                    jvm_.pid);
    }
    const std::string answer = workspace_->Read("report.json");
    return answer.empty() ? std::vector<Report>() : ReportsIn(answer);
  }

  const JvmProcess& jvm_;
  Waiting& waiting_;
  std::string library_path_;
  Descriptor library_;
  Descriptor tmp_;
  std::optional<AsJvmUser> user_;
  std::optional<Workspace> workspace_;
  Attach attach_{jvm_, tmp_, waiting_};
  bool sees_library_ = false;
  std::string agent_;
};

}  // namespace

std::vector<Report> AskJvm(const JvmProcess& jvm, const std::string& request, DumpReceiver* receiver) {
  Waiting waiting(fmt::format("Asking {} (pid {})", jvm.main, jvm.pid), &jvm, TimeoutOf(request));
  waiting.ThrowIfJvmCannotAnswer();
  if (const std::optional<fs::path> path = jvm.Marked(kSocketMarker)) {
    const Descriptor folder = OpenFolderOf(jvm, path->parent_path());
    const AsJvmUser user(jvm);
    const Descriptor socket = ConnectToJvm(jvm, folder, path->filename());
    if (socket.valid()) return Converse(socket, request, receiver, waiting);
  }
  if (const std::optional<std::string> name = jvm.Marked(kStandbyMarker)) {
    // From another network namespace, the name leads nowhere or to someone else.
    const AsJvmUser user(jvm);
    const Descriptor socket = ConnectToAbstract(*name);
    const std::optional<ucred> peer = socket.valid() ? PeerOf(socket) : std::nullopt;
    if (peer && peer->pid == jvm.pid) return Converse(socket, request, receiver, waiting);
  }
  return Visit(jvm, waiting).Ask(request, receiver);
}

std::vector<Report> AskSocket(const std::string& path, const std::string& request, DumpReceiver* receiver) {
  const Descriptor socket = ConnectTo(path);
  if (!socket.valid()) {
    throw Failure(
        kUnreachable, "cannot connect to {}: {}; {}", path, ErrnoText(errno),
        errno == EACCES ? "run heapcensus as the JVM's user or as root" : "see whether its JVM still runs");
  }
  Waiting waiting("Asking " + path, nullptr, TimeoutOf(request));
  return Converse(socket, request, receiver, waiting);
}

}  // namespace heapcensus::cli
