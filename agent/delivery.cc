#include "agent/delivery.h"

#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "base/failure.h"
#include "base/text.h"
#include "request/file_pattern.h"

namespace heapcensus::agent {
namespace {

// Neither has a destructor, so both outlast the start of the process's exit.
std::mutex turn;
std::uint64_t numbered_reports = 0;

std::string PathOf(const Request& request, std::uint64_t sequence) {
  return ExpandFilePattern(request.file, {getpid(), UtcNow("%Y%m%d-%H%M%S"), sequence});
}

Result<std::unique_ptr<Output>> Open(const Request& request, std::uint64_t sequence) {
  const std::string name = Lowercase(request.file);
  if (name != "stdout" && name != "stderr") {
    return OpenFileOutput(PathOf(request, sequence), request.mode.value_or(0600));
  }
  return std::unique_ptr<Output>(
      std::make_unique<StreamOutput>(name == "stdout" ? STDOUT_FILENO : STDERR_FILENO, name));
}

void TakeAndWrite(JavaVM& vm, const Request& request, Trigger trigger) {
  const std::lock_guard lock(turn);
  const bool numbered = PathOf(request, 1) != PathOf(request, 2);
  // Whoever attaches can try again at once, so the JVM is spared the pause. A signal's moment may not return.
  if (trigger == Trigger::kAttach) ThrowIfFailed(CheckDestination(request));
  const Result<Report> report = TakeCensus(vm, request, trigger);
  ThrowIfFailed(report.status());
  // Opened only now, so that no empty file stands there while others may share or rotate it.
  const auto output = Open(request, numbered ? ++numbered_reports : 0);

  const Status written = output.ok() ? WriteReport(*report, FormatOf(request), **output) : output.status();
  if (written.ok()) return;
  StreamOutput error(STDERR_FILENO, "stderr");
  const bool saved =
      Lowercase(request.file) != "stderr" && WriteReport(*report, FormatOf(request), error).ok();
  throw Failure(written.code(), "{}{}", written.message(), saved ? " (the report is on standard error)" : "");
}

}  // namespace

Status Deliver(JavaVM& vm, const Request& request, Trigger trigger) {
  return Guarded([&] { TakeAndWrite(vm, request, trigger); });
}

Status CheckDestination(const Request& request) {
  return Guarded([&] {
    // Opening a named pipe would show its reader an end of file.
    struct stat file {};
    if (stat(PathOf(request, 0).c_str(), &file) == 0 && S_ISFIFO(file.st_mode)) return;
    ThrowIfFailed(Open(request, 0).status());
  });
}

}  // namespace heapcensus::agent
