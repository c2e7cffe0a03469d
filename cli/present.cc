#include "cli/present.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/failure.h"
#include "base/text.h"
#include "output/destination.h"
#include "output/diagnostics.h"
#include "report/formats.h"
#include "request/file_pattern.h"
#include "request/grammar.h"

namespace heapcensus::cli {
namespace {

bool WantsColour() {
  const auto variable = [](const char* name) {
    return std::string_view(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  return isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

/// A name in a report can start no line, so it cannot choose a colour.
std::string Coloured(std::string_view text) {
  std::string out;
  bool after_gap = true;
  for (const std::string_view line : Lines(text)) {
    const char* style = line.starts_with("WARNING")                                                ? "1;33"
                        : line.starts_with("Suspect ") || line.ends_with("<-- the failing thread") ? "1;31"
                        : line.starts_with("Note ") || line.starts_with("End of heapcensus")       ? "2"
                        : after_gap && !line.empty()                                               ? "1"
                                                                                                   : nullptr;
    out += style == nullptr ? std::string(line) + '\n' : fmt::format("\x1b[{}m{}\x1b[0m\n", style, line);
    after_gap = line.empty();
  }
  return out;
}

/// `%n` is the first number that no file has.
std::string PathOf(const Request& request, std::int64_t pid) {
  std::string path;
  for (std::uint64_t number = 1;; ++number) {
    const std::string before =
        std::exchange(path, ExpandFilePattern(request.file, {pid, FileTime(""), number}));
    if (path == before || access(path.c_str(), F_OK) != 0) return path;
  }
}

/// The sinks' messages are written for the agent.
std::unique_ptr<Output> Open(const Request& request, const std::string& path) {
  auto output = OpenDestination(request, path);
  if (output.ok()) return std::move(*output);
  std::string message = output.status().message();
  ReplaceAll(message, "the JVM's user", "this user");
  ReplaceAll(message, ", as the JVM sees it", "");
  throw Failure(output.status().code(), "{}", message);
}

}  // namespace

void Print(std::string_view text) {
  StreamOutput output(STDOUT_FILENO, "stdout", kNoTimeLimit);
  const Status status = output.Write(text);
  struct stat file {};
  // A reader such as `head` has had what it wanted.
  if (fstat(STDOUT_FILENO, &file) != 0 || !S_ISFIFO(file.st_mode)) ThrowIfFailed(status);
}

void CheckFile(const Request& request, std::int64_t pid) {
  const std::string path = PathOf(request, pid);
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISFIFO(file.st_mode)) Open(request, path);
}

void Present(const std::vector<Report>& reports, const Request& request, std::int64_t pid) {
  if (reports.empty()) return;
  const Format format = FormatOf(request);
  std::string text;
  if (Appends(format)) {
    for (const Report& report : reports) {
      text += (format == Format::kText && !text.empty() ? "\n" : "") + FormatReport(report, format);
    }
  } else {
    const auto last =
        std::find_if(reports.rbegin(), reports.rend(), [](const Report& r) { return r.has_census; });
    if (reports.size() > 1)
      Diagnose(fmt::format("{} holds one report, so this is the last of {}", NameOf(format), reports.size()));
    text = FormatReport(last == reports.rend() ? reports.back() : *last, format);
  }
  if (Lowercase(request.file) == "stdout")
    return Print(format == Format::kText && WantsColour() ? Coloured(text) : text);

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
      Diagnose("the report is incomplete: " + report.warnings.back());
  }
  if (isatty(STDERR_FILENO) == 1 && !NamesStream(request)) Diagnose("wrote " + path);
}

}  // namespace heapcensus::cli
