#include "cli/present.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/failure.h"
#include "base/text.h"
#include "cli/jvm_process.h"
#include "control/protocol.h"
#include "gzip/gzip.h"
#include "output/destination.h"
#include "output/diagnostics.h"
#include "report/formats.h"
#include "request/file_pattern.h"
#include "request/grammar.h"

namespace heapcensus::cli {
namespace {

Display DisplayOfStdout() {
  if (isatty(STDOUT_FILENO) != 1) return Display::kFile;
  const auto variable = [](const char* name) {
    return std::string_view(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  return variable("NO_COLOR").empty() && variable("TERM") != "dumb" ? Display::kColourTerminal
                                                                    : Display::kTerminal;
}

std::unique_ptr<Output> Open(const Request& request, const std::string& path) {
  auto output = OpenDestination(request, path);
  ThrowIfFailed(output.status());
  return std::move(*output);
}

std::string Appended(const std::vector<Report>& reports, Format format, Display display) {
  std::string text;
  for (const Report& report : reports)
    text += (format == Format::kText && !text.empty() ? "\n" : "") +
            FormatReport(report, format, display, Spelling::kFlags);
  return text;
}

}  // namespace

void Print(std::string_view text) {
  StreamOutput output(STDOUT_FILENO, "stdout", kNoTimeLimit);
  const Status status = output.Write(text);
  struct stat file {};
  // A reader such as `head` has had what it wanted.
  if (fstat(STDOUT_FILENO, &file) != 0 || !S_ISFIFO(file.st_mode)) ThrowIfFailed(status);
}

std::string PathOf(const Request& request, std::int64_t pid) {
  std::string path;
  for (std::uint64_t number = 1;; ++number) {
    const std::string before =
        std::exchange(path, ExpandFilePattern(request.file, {pid, FileTime(""), number}));
    if (path == before || access(path.c_str(), F_OK) != 0) return path;
  }
}

void CheckFile(const Request& request, std::int64_t pid) {
  if (FormatOf(request) == Format::kPprof && NamesStream(request) && isatty(STDOUT_FILENO) == 1)
    throw Failure(StatusCode::kBadRequest, "pprof is not for a terminal; add -f heap.pprof");
  const std::string path = PathOf(request, pid);
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISFIFO(file.st_mode)) Open(request, path);
}

void Present(const std::vector<Report>& reports, const Request& request, std::int64_t pid) {
  if (reports.empty()) return;
  const Format format = FormatOf(request);
  std::string text;
  if (Appends(format)) {
    text =
        Appended(reports, format, Lowercase(request.file) == "stdout" ? DisplayOfStdout() : Display::kFile);
  } else {
    const auto last =
        std::find_if(reports.rbegin(), reports.rend(), [](const Report& r) { return r.has_census; });
    if (reports.size() > 1)
      Diagnose(fmt::format("{} holds one report, so this is the last of {}", NameOf(format), reports.size()));
    text = FormatReport(last == reports.rend() ? reports.back() : *last, format, Display::kFile,
                        Spelling::kFlags);
    if (format == Format::kPprof) text = Gzip(text);
  }
  if (Lowercase(request.file) == "stdout") return Print(text);

  const std::string path = PathOf(request, pid);
  const Status status = Guarded([&] {
    const std::unique_ptr<Output> output = Open(request, path);
    ThrowIfFailed(output->Write(text));
    ThrowIfFailed(output->Finish());
  });
  if (!status.ok()) {
    Print(Appends(format) ? text : FormatText(reports.back()));
    throw Failure(status.code(), "{} (the report is on standard output)", status.message());
  }
  for (const Report& report : reports) {
    if (!report.complete && !report.warnings.empty())
      Diagnose("the report is incomplete: " + WithFlags(report.warnings.back()));
  }
  if (isatty(STDERR_FILENO) == 1 && !NamesStream(request)) Diagnose("wrote " + path);
}

std::string JvmsText() {
  const std::vector<JvmProcess> jvms = ListJvms();
  if (jvms.empty()) return "no JVM is running, as far as this user and this container can see\n";
  std::string text = fmt::format("{:>7}  {:>6}  {:<6}  {}\n", "PID", "UID", "AGENT", "MAIN");
  for (const JvmProcess& jvm : jvms) {
    const char* agent = !jvm.readable               ? "?"
                        : jvm.Marked(kSocketMarker) ? "socket"
                        : jvm.agents.empty()        ? "-"
                                                    : "loaded";
    text += fmt::format("{:>7}  {:>6}  {:<6}  {}{}\n", jvm.pid, jvm.uid, agent, Printable(jvm.main),
                        jvm.own_pid == jvm.pid ? "" : fmt::format(" (pid {} in its container)", jvm.own_pid));
  }
  return text;
}

}  // namespace heapcensus::cli
